using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>How a world streams. Any of it may change between frames.</summary>
    public sealed class StreamOptions
    {
        /// <summary>Chunks along the square that is drawn in detail, or 0 for the export's near window.</summary>
        public int Window;
        /// <summary>Whether the window is the GPU terrain. A heightfield with no meshes always is, and a mesh terrain never.</summary>
        public bool UsePatches;
        /// <summary>Turn it off too for a camera that does not look from one point, and for ground that is drawn from below.</summary>
        public bool UsePvs = true;
        /// <summary>Whether the flat ground collides, and whether the warped collider is loaded.</summary>
        public bool UseColliders = true, UseWarpedCollider;
        /// <summary>Metres of ground that collide round each body.</summary>
        public float ColliderReach = 24;
        /// <summary>The share of a frame, after which what threads have read waits for the next.</summary>
        public double FrameMilliseconds = 1.5;
    }

    /// <summary>
    /// An export as it streams round a player. Use it from the main thread, on which all its events are raised. A
    /// <see cref="WorldFormatException"/> from a job or from a handler of any of those events refuses the export.
    /// </summary>
    public sealed class WorldStream : IDisposable
    {
        public readonly IFileSource Source;
        public readonly Manifest Manifest;
        public readonly StreamOptions Options;
        public readonly Jobs Jobs;
        /// <summary>The logic positions of the bodies, besides the player, that need ground under them. Keep it filled.</summary>
        public readonly List<Vector3> Bodies = new List<Vector3>();

        readonly ZoneStream[] zones;
        bool isClosed;

        /// <summary>Reads world.json and the far fields' lists. Threads of −1 suit the processor, and 0 means none.</summary>
        /// <exception cref="WorldFormatException">One of those files is refused.</exception>
        public WorldStream(IFileSource source, StreamOptions options = null, int threads = -1)
        {
            (Source, Manifest, Options) = (source, Manifest.Read(source), options ?? new StreamOptions());
            Jobs = new Jobs(threads < 0 ? Math.Clamp(Environment.ProcessorCount - 1, 1, 4) : threads);
            zones = Manifest.Zones.Select(record => new ZoneStream(this, record)).ToArray();
        }

        /// <summary>The zones have been updated. Other content follows their windows here, before results are taken in.</summary>
        public event Action Updated;

        /// <summary>A file was refused. It is raised once, no job is running, and nothing streams after it.</summary>
        public event Action<string> Failed;

        public IReadOnlyList<ZoneStream> Zones => zones;

        /// <summary>Why the export was refused, or null.</summary>
        public string Error { get; private set; }

        /// <summary>The player in logic space, if there is one.</summary>
        public Vector3? Player { get; private set; }

        /// <summary>True within <see cref="LoadNow"/>, when no work is put off to a later frame.</summary>
        public bool IsLoadingNow { get; private set; }

        /// <summary>
        /// One frame. The player is in logic space and the eye is where it is drawn. Without a player it streams round
        /// the eye. It centres following warps too. A frame in which nothing changes allocates nothing.
        /// </summary>
        public void Update(Vector3? player, Vector3 eye)
        {
            long started = Stopwatch.GetTimestamp();
            Player = player.HasValue && Numbers.IsFinite(player.Value) ? player : null;
            try
            {
                for (int at = 0; at < zones.Length && !isClosed; at++)
                    zones[at].Update(eye);
                if (!isClosed)
                    Updated?.Invoke();
                if (!IsLoadingNow)
                    Jobs.Poll(Options.FrameMilliseconds - Jobs.MillisecondsSince(started));
            }
            catch (WorldFormatException refusal)
            {
                Fail(refusal.Message);
            }
        }

        /// <summary>Before a physics step: makes sure of the ground right under the player and the <see cref="Bodies"/>.</summary>
        public void UpdateColliders(Vector3? player)
        {
            Player = player.HasValue && Numbers.IsFinite(player.Value) ? player : null;
            try
            {
                for (int at = 0; at < zones.Length && !isClosed; at++)
                    zones[at].Colliders.Update();
            }
            catch (WorldFormatException refusal)
            {
                Fail(refusal.Message);
            }
        }

        /// <summary>Blocks until all round the player is there: for the first frame, or after a teleport.</summary>
        public void LoadNow(Vector3? player, Vector3 eye)
        {
            IsLoadingNow = true;
            try
            {
                for (Update(player, eye); !Jobs.IsIdle; Update(player, eye))
                    Jobs.Finish();
            }
            catch (WorldFormatException refusal)
            {
                Fail(refusal.Message);
            }
            finally
            {
                IsLoadingNow = false;
            }
        }

        /// <summary>The zone whose map holds a logic point, or else is nearest it. Null if there are none.</summary>
        public ZoneStream ZoneAt(Vector3 logic)
        {
            ZoneStream nearest = null;
            double least = double.PositiveInfinity;
            foreach (ZoneStream zone in zones)
            {
                Grid grid = zone.Grid;
                Vector2 at = grid.ToCells(grid.Wrapped(logic));
                // A loop runs on for ever, so a zone that holds the point itself must come first.
                double gap = ((at - Vector2.Clamp(at, default, grid.Cells)) * grid.Spacing).Length() + 1e-3 * ((Vector2)grid.LapsAt(logic)).Length();
                if (gap < least || nearest == null)
                    (nearest, least) = (zone, gap);
            }
            return nearest;
        }

        /// <summary>Refuses the export. The first cause is kept.</summary>
        public void Fail(string message)
        {
            if (isClosed)
                return;
            Error = message;
            Dispose();
            Failed?.Invoke(message);
        }

        /// <summary>Waits for the threads, and stops for good.</summary>
        public void Dispose()
        {
            isClosed = true;
            Jobs.Stop();
        }
    }
}
