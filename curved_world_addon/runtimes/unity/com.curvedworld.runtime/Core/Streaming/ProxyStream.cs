using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// The export's warped collider, for what flies straight through the world as it is drawn. It exists only while
    /// the options ask for it, and the warp is the one that it was built for.
    /// </summary>
    public sealed class ProxyStream
    {
        readonly ZoneStream zone;
        readonly ChunkWindow chunks;
        readonly Dictionary<Int2, Job> reading = new Dictionary<Int2, Job>();

        internal ProxyStream(ZoneStream zone)
        {
            (this.zone, chunks) = (zone, new ChunkWindow(zone.Grid));
            chunks.Entered += Enter;
            chunks.Left += Leave;
        }

        /// <summary>A chunk's triangles, in warped space. Upload them now, since they are disposed of afterwards.</summary>
        public event Action<Int2, MeshData> Added;

        /// <summary>A chunk that was added is gone.</summary>
        public event Action<Int2> Removed;

        /// <summary><see cref="IsOn"/> has changed, so the <see cref="Capsules"/> come or go.</summary>
        public event Action Switched;

        public bool IsOn { get; private set; }

        /// <summary>A round collider's parts while it is on: the centres of each one's two ends, which are the same for a sphere.</summary>
        public IEnumerable<(Vector3 From, Vector3 To, float Radius)> Capsules()
        {
            ColliderRecord record = zone.Record.WarpedCollider;
            for (int at = 0; IsOn && at < record.Points.Length; at++)
                yield return (record.Points[at], record.Points[(at + 1) % record.Points.Length], record.Radius);
        }

        internal void Update()
        {
            if (IsOn != (zone.World.Options.UseWarpedCollider && zone.Warp.IsBaked))
            {
                IsOn = !IsOn;
                Switched?.Invoke();
            }
            chunks.MoveTo(IsOn && zone.Record.WarpedCollider.Kind == ColliderKind.Mesh ? zone.Window : default);
        }

        void Enter(Int2 index)
        {
            if (zone.Record.ChunkAt(index) is ChunkRecord chunk)
                reading[index] = zone.World.Jobs.Submit(() => zone.OpenChunk(index).ReadCollider(), Take, chunk.WarpedBounds.DistanceTo(zone.Eye));

            void Take(MeshData mesh)
            {
                reading.Remove(index);
                using (mesh)
                    Added?.Invoke(index, mesh);
            }
        }

        void Leave(Int2 index)
        {
            if (reading.Remove(index, out Job job))
                job.Cancel();
            else if (zone.Record.ChunkAt(index) != null)
                Removed?.Invoke(index);
        }
    }
}
