using System;
using System.Collections.Generic;
using System.Threading;

namespace CurvedWorld
{
    /// <summary>One file on its way. Only the main thread touches it.</summary>
    public interface IDownload : IDisposable
    {
        bool IsDone { get; }

        /// <summary>Null if it failed.</summary>
        byte[] Bytes { get; }
    }

    /// <summary>Lets any thread wait for files that only the main thread may ask for, as on Android. Make it on that thread.</summary>
    public sealed class Downloads : IDisposable
    {
        sealed class Wish
        {
            public string Path;
            public IDownload Download;
            public byte[] Bytes;
            public bool IsOver;
        }

        readonly Thread main = Thread.CurrentThread;
        readonly List<Wish> wishes = new List<Wish>();
        readonly Func<string, IDownload> start;
        bool isClosed;

        public Downloads(Func<string, IDownload> start) => this.start = start;

        /// <summary>Waits for a file's bytes. They are null if it failed, or once this is disposed of.</summary>
        public byte[] Fetch(string path)
        {
            var wish = new Wish { Path = path };
            lock (wishes)
            {
                if (isClosed)
                    return null;
                wishes.Add(wish);
                while (!wish.IsOver)
                {
                    if (Thread.CurrentThread != main)
                        Monitor.Wait(wishes);
                    else
                    {
                        Serve();
                        Thread.Yield();
                    }
                }
            }
            return wish.Bytes;
        }

        /// <summary>Starts what was asked for, and hands over what has come. Call it each frame, and while waiting for threads.</summary>
        public void Serve()
        {
            lock (wishes)
                for (int i = wishes.Count - 1; i >= 0; i--)
                    if ((wishes[i].Download ??= start(wishes[i].Path)).IsDone)
                        End(i, wishes[i].Download.Bytes);
        }

        /// <summary>Lets go of every thread that waits, so that the main thread can wait for them.</summary>
        public void Dispose()
        {
            lock (wishes)
                for (isClosed = true; wishes.Count > 0;)
                    End(0, null);
        }

        void End(int number, byte[] bytes)
        {
            Wish wish = wishes[number];
            wishes.RemoveAt(number);
            (wish.Bytes, wish.IsOver) = (bytes, true);
            wish.Download?.Dispose();
            Monitor.PulseAll(wishes);
        }
    }
}
