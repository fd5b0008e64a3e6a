using System;
using System.Collections.Generic;
using System.Linq;

namespace CurvedWorld
{
    /// <summary>Values that are shared for as long as something else holds them. Any number of threads may use it.</summary>
    sealed class Shared<TKey, TValue> where TValue : class
    {
        readonly Dictionary<TKey, WeakReference<TValue>> known = new Dictionary<TKey, WeakReference<TValue>>();
        int sweepAt = 256;

        public TValue Get(TKey key, Func<TKey, TValue> make)
        {
            lock (known)
            {
                if (known.TryGetValue(key, out var weak) && weak.TryGetTarget(out TValue value))
                    return value;
                if (known.Count >= sweepAt)
                    Sweep();
                known[key] = new WeakReference<TValue>(value = make(key));
                return value;
            }
        }

        void Sweep()
        {
            foreach (var gone in known.Where(pair => !pair.Value.TryGetTarget(out _)).ToArray())
                known.Remove(gone.Key);
            sweepAt = 2 * known.Count + 256;
        }
    }
}
