using System;
using System.Collections.Generic;

namespace CurvedWorld
{
    /// <summary>What was last asked for, read on threads. Asking for a key that it has allocates nothing.</summary>
    sealed class Recent<TKey, TValue> where TValue : class
    {
        readonly Dictionary<TKey, Entry> entries = new Dictionary<TKey, Entry>();
        readonly Jobs jobs;
        readonly Func<TKey, TValue> read;
        long clock;

        sealed class Entry
        {
            public TValue Value;
            public Job Job;
            public long Used;
        }

        public Recent(Jobs jobs, int capacity, Func<TKey, TValue> read) => (this.jobs, Capacity, this.read) = (jobs, capacity, read);

        public int Capacity { get; set; }

        /// <summary>Null until it has been read.</summary>
        public TValue Ask(TKey key, float urgency = 0)
        {
            Entry entry = Touch(key);
            if (entry.Value == null && entry.Job == null)
                Start(key, entry, urgency);
            return entry.Value;
        }

        /// <summary>Reads it at once if need be.</summary>
        public TValue Get(TKey key)
        {
            Entry entry = Touch(key);
            entry.Value ??= read(key);
            entry.Job?.Cancel();
            return entry.Value;
        }

        void Start(TKey key, Entry entry, float urgency) => entry.Job = jobs.Submit(() => read(key), value => entry.Value = value, urgency);

        Entry Touch(TKey key)
        {
            if (!entries.TryGetValue(key, out Entry entry))
            {
                while (entries.Count >= Capacity)
                    DropOldest();
                entries[key] = entry = new Entry();
            }
            entry.Used = ++clock;
            return entry;
        }

        void DropOldest()
        {
            KeyValuePair<TKey, Entry> oldest = default;
            foreach (var pair in entries)
                if (oldest.Value == null || pair.Value.Used < oldest.Value.Used)
                    oldest = pair;
            oldest.Value.Job?.Cancel();
            entries.Remove(oldest.Key);
        }
    }
}
