using System;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A chunk or a node of the far field that is drawn, or on its way.</summary>
    public sealed class Piece
    {
        /// <summary>Bounds that are never culled.</summary>
        static readonly Box Everywhere = new Box(new Vector3(-1e6f), new Vector3(1e6f));

        public readonly Square Square;
        /// <summary>For whoever draws it.</summary>
        public object Tag;

        internal bool IsWanted;
        internal int AskedLevel = -1;
        internal Job Job;
        /// <summary>A chunk's heights, in place of a mesh, on the GPU terrain.</summary>
        internal Quadtree Tree;
        internal Box LogicBounds;
        /// <summary>Of all its copies, when they were last worked out.</summary>
        internal Box WarpedBounds;
        /// <summary>The warp's revision at that time.</summary>
        internal int Revision;
        readonly Box bakedBounds;
        bool isUnbounded;

        internal Piece(Square square, Box logic, Box baked) => (Square, LogicBounds, bakedBounds) = (square, logic, baked);

        /// <summary>The LOD of its mesh, which is 0 for a far node, or −1 while it has none.</summary>
        public int Level { get; internal set; } = -1;

        /// <summary>Whether its square is its to draw in this frame.</summary>
        public bool IsShown { get; internal set; }

        /// <summary>Whether the PVS hides it. It should still cast its shadow.</summary>
        public bool IsCulled { get; internal set; }

        /// <summary>The logic offset of each copy round a loop. The array is replaced when they change.</summary>
        public Vector3[] Offsets { get; private set; } = Array.Empty<Vector3>();

        /// <summary>Each copy's bounds as it is drawn, in world space. They are huge while they wait to be worked out.</summary>
        public Box[] Bounds { get; private set; }

        internal bool IsLoaded => Level >= 0 || Tree != null;

        /// <summary>Whether they are new, so that it needs new bounds.</summary>
        internal bool Place(Vector3[] offsets)
        {
            if (offsets.SequenceEqual(Offsets))
                return false;
            (Offsets, Bounds) = (offsets, new Box[offsets.Length]);
            return true;
        }

        internal void Bound(ZoneWarp warp)
        {
            (Revision, isUnbounded) = (warp.Revision, false);
            for (int at = 0; at < Offsets.Length; at++)
            {
                Bounds[at] = warp.IsBaked ? bakedBounds : warp.Bounds(LogicBounds.Shifted(Offsets[at]));
                WarpedBounds = at == 0 ? Bounds[0] : Numbers.Union(WarpedBounds, Bounds[at]);
            }
        }

        /// <summary>Whether it was bounded.</summary>
        internal bool Unbound()
        {
            if (isUnbounded)
                return false;
            Array.Fill(Bounds, Everywhere);
            return isUnbounded = true;
        }
    }

    /// <summary>Chooses LODs by the export's distances.</summary>
    static class Lods
    {
        /// <summary>A finer LOD is taken once the first share of the distance would need it, and a coarser once the second would allow it.</summary>
        const float Refining = 0.8f, Coarsening = 0.7f;

        /// <summary>The coarsest that may be drawn.</summary>
        public static int Allowed(LodRecord[] lods, float distance)
        {
            int level = 0;
            while (level + 1 < lods.Length && lods[level + 1].Distance <= distance)
                level++;
            return level;
        }

        /// <summary>Early enough to be read in time, and with hysteresis. The present one is −1 if there is none.</summary>
        public static int Choose(LodRecord[] lods, float distance, int present)
        {
            int level = Allowed(lods, distance * Refining);
            return present < 0 ? level : Math.Clamp(present, Allowed(lods, distance * Coarsening), level);
        }
    }
}
