using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace CurvedWorld
{
    /// <summary>Work that was submitted to <see cref="Jobs"/>.</summary>
    public sealed class Job
    {
        internal float Urgency;
        internal Func<Action> Work;
        internal Action Done;
        internal volatile bool IsCancelled;

        /// <summary>It will not start, and if it has, its result or its failure is dropped.</summary>
        public void Cancel() => IsCancelled = true;
    }

    /// <summary>
    /// Work on the thread pool, the most urgent first, whose results reach the main thread a little each
    /// frame. Call it only from the main thread. What work throws is thrown where its result would arrive.
    /// </summary>
    public sealed class Jobs
    {
        /// <summary>Threads pause while so many results wait, so that what is urgent never queues behind many.</summary>
        const int MostFinished = 32;

        readonly int threads;
        readonly object gate = new object();
        readonly List<Job> waiting = new List<Job>(); // the most urgent last
        readonly Queue<Job> finished = new Queue<Job>();
        readonly WaitCallback serve;
        int running;
        bool isStopped;

        /// <summary>With no threads, as on the web, work is done within <see cref="Poll"/>.</summary>
        public Jobs(int threads) => (this.threads, serve) = (threads, Serve);

        /// <summary>Whether nothing waits, runs or has a result to hand over.</summary>
        public bool IsIdle
        {
            get
            {
                lock (gate)
                    return waiting.Count + finished.Count + running == 0;
            }
        }

        /// <summary>Calls <paramref name="work"/> on a thread, then <paramref name="done"/> on the main one. Lower urgency goes sooner.</summary>
        public Job Submit<T>(Func<T> work, Action<T> done, float urgency = 0)
        {
            var job = new Job { Urgency = urgency };
            job.Work = () =>
            {
                T result = work();
                return () => done(result);
            };
            lock (gate)
            {
                int low = 0;
                for (int high = waiting.Count; low < high;)
                {
                    int middle = (low + high) / 2;
                    (low, high) = waiting[middle].Urgency > urgency ? (middle + 1, high) : (low, middle);
                }
                if (!isStopped)
                    waiting.Insert(low, job);
            }
            return job;
        }

        /// <summary>Calls <paramref name="step"/> on the main thread when a frame has time. Keep it under a millisecond.</summary>
        public Job Later(Action step)
        {
            var job = new Job { Done = step };
            lock (gate)
                if (!isStopped)
                    finished.Enqueue(job);
            return job;
        }

        /// <summary>Starts work, and hands over results until the time is spent. If any waits, one is always handed over.</summary>
        public void Poll(double milliseconds)
        {
            long started = Stopwatch.GetTimestamp();
            Wake();
            while (Step() && MillisecondsSince(started) < milliseconds)
                Wake();
            Wake();
        }

        /// <summary>Blocks until all is done, also what finished jobs go on to ask for.</summary>
        public void Finish()
        {
            while (!IsIdle)
            {
                Poll(double.PositiveInfinity);
                Pause(unlessFinished: true);
            }
        }

        /// <summary>Waits for what is running, and drops all else for good.</summary>
        public void Stop()
        {
            lock (gate)
            {
                isStopped = true;
                waiting.Clear();
            }
            while (Pause(unlessFinished: false)) { }
            lock (gate)
                finished.Clear();
        }

        internal static double MillisecondsSince(long timestamp) => (Stopwatch.GetTimestamp() - timestamp) * 1000.0 / Stopwatch.Frequency;

        // Whether any thread is still running.
        bool Pause(bool unlessFinished)
        {
            lock (gate)
            {
                if (running > 0 && !(unlessFinished && finished.Count > 0))
                    Monitor.Wait(gate, 1);
                return running > 0;
            }
        }

        void Wake()
        {
            lock (gate)
                for (; running < Math.Min(threads, waiting.Count) && finished.Count < MostFinished; running++)
                    ThreadPool.QueueUserWorkItem(serve);
        }

        bool Step()
        {
            Job job;
            lock (gate)
                job = finished.Count > 0 ? finished.Dequeue() : threads == 0 ? TakeNext() : null;
            if (job?.Work != null)
                Run(job);
            if (job != null && !job.IsCancelled)
                job.Done();
            return job != null;
        }

        void Serve(object unused)
        {
            for (Job job = null; ; Run(job))
                lock (gate)
                {
                    if (job != null)
                        finished.Enqueue(job);
                    Monitor.PulseAll(gate);
                    if ((job = finished.Count < MostFinished ? TakeNext() : null) == null)
                    {
                        running--;
                        return;
                    }
                }
        }

        Job TakeNext()
        {
            while (waiting.Count > 0)
            {
                Job job = waiting[waiting.Count - 1];
                waiting.RemoveAt(waiting.Count - 1);
                if (!job.IsCancelled)
                    return job;
            }
            return null;
        }

        static void Run(Job job)
        {
            try
            {
                job.Done = job.Work();
            }
            catch (Exception error)
            {
                job.Done = ExceptionDispatchInfo.Capture(error).Throw;
            }
            job.Work = null;
        }
    }
}
