using System.Numerics;

namespace CurvedWorld
{
    /// <summary>How something follows the warp.</summary>
    public enum Follow { Deform, Rigid, Position, None }

    /// <summary>All that a prop's instances have in common.</summary>
    public sealed class Prop
    {
        public readonly string Name;
        public readonly Follow Follow;
        /// <summary>Mesh numbers, finest first. Empty for a prop that only collides.</summary>
        public readonly int[] Lods;
        /// <summary>Mesh numbers, and whether each stands for the hull of its vertices.</summary>
        public readonly (int Mesh, bool IsConvex)[] Colliders;
        public readonly bool IsStatic, IsDecal, CastsShadows, IsMerged;
        /// <summary>A record of custom properties.</summary>
        public readonly Json Properties;

        internal Prop(Json prop, Container file)
        {
            int Mesh(Json number) =>
                file.Has("FREE", number.Int) ? number.Int : throw file.Damaged("a prop has a mesh that is not there");
            (Name, Follow, Properties) = (prop["name"].Text, prop["follow"].Choice<Follow>(), prop["properties"].Record);
            Lods = prop["lods"].ToArray(Mesh);
            Colliders = prop["colliders"].ToArray(collider =>
                (Mesh(collider["mesh"]), collider["shape"].Choice<Shape>() == Shape.Convex));
            (IsStatic, IsDecal, CastsShadows, IsMerged) =
                (prop["static"].Flag, prop["decal"].Flag, prop["shadows"].Flag, prop["merged"].Flag);
        }

        enum Shape { Mesh, Convex }
    }

    /// <summary>The instances whose middles are over one square of the chunk grid. They can reach far outside it.</summary>
    public sealed class PropChunk
    {
        public readonly Int2 Index;
        /// <summary>The number of its sections, and how many instances it has.</summary>
        public readonly int Section, Count;
        public readonly Box LogicBounds, WarpedBounds;
        /// <summary>The greatest draw distance of its batches.</summary>
        public readonly float Distance;

        internal PropChunk(Json chunk, Grid grid)
        {
            (Index, Section, Count) =
                (chunk["index"].IndexIn(grid), chunk["section"].Int, chunk["instances"].Within(1, int.MaxValue));
            (LogicBounds, WarpedBounds, Distance) =
                (chunk["logic_bounds"].Box, chunk["warped_bounds"].Box, chunk["distance"].Length);
            if (Section != (long)Index.Y * grid.ChunkCounts.X + Index.X)
                throw chunk["section"].Not("that of its chunk");
        }
    }

    /// <summary>A run of a chunk's instances, all of one prop.</summary>
    public sealed class PropBatch
    {
        /// <summary>The prop's place in the file's props.</summary>
        public readonly int Prop;
        /// <summary>Its first instance, and how many it has.</summary>
        public readonly int Start, Count;
        /// <summary>Whether their matrices mirror.</summary>
        public readonly bool IsMirrored;
        /// <summary>The draw distance; and that of LOD 1, which doubles for each later LOD.</summary>
        public readonly float Distance, LodDistance;
        public readonly Box LogicBounds, WarpedBounds;

        internal PropBatch(Cursor entry, int start)
        {
            (Prop, Start, Count, IsMirrored) = (entry.Count(), start, entry.Count(), entry.Int() != 0);
            (Distance, LodDistance, LogicBounds, WarpedBounds) = (entry.Float(), entry.Float(), entry.Box(), entry.Box());
            if (!(Distance >= 0 && LodDistance >= 0))
                throw entry.Damaged("a batch has a distance that cannot be");
        }
    }

    /// <summary>One chunk's instances. All arrays but the batches have an item for each.</summary>
    public sealed class PropInstances
    {
        public readonly PropBatch[] Batches;
        /// <summary>From the prop's space to logic space. They may shear.</summary>
        public readonly Matrix4x4[] Matrices;
        /// <summary>In logic space.</summary>
        public readonly Vector3[] Anchors;
        /// <summary>Places in the file's markers, or −1.</summary>
        public readonly int[] Markers;
        public readonly Box[] WarpedBounds;

        internal PropInstances(PropBatch[] batches, Matrix4x4[] matrices, Vector3[] anchors, int[] markers, Box[] warpedBounds) =>
            (Batches, Matrices, Anchors, Markers, WarpedBounds) = (batches, matrices, anchors, markers, warpedBounds);
    }

    public enum MarkerKind { Empty, Light, Camera, Speaker, Object }

    /// <summary>An empty, a light, a camera, a speaker, or an object with custom properties.</summary>
    public sealed class Marker
    {
        /// <summary>Text that is distinct within the zone; the object's name; and its parent's id, or null.</summary>
        public readonly string Id, Name, Parent;
        public readonly MarkerKind Kind;
        /// <summary>
        /// From its own space to logic space, both in Unity's axes. So a light or a camera looks along −y, with +z as its
        /// up.
        /// </summary>
        public readonly Matrix4x4 Matrix;
        public readonly Follow Follow;
        /// <summary>In logic space.</summary>
        public readonly Vector3 Anchor;
        /// <summary>Records of its custom properties, and of what its kind has.</summary>
        public readonly Json Properties, Data;

        internal Marker(Json marker)
        {
            Json rows = marker["matrix"].Sized(3);
            (Id, Name, Parent) = (marker["id"].Text, marker["name"].Text, marker.Optional("parent")?.Text);
            (Kind, Follow) = (marker["kind"].Choice<MarkerKind>(), marker["follow"].Choice<Follow>());
            (Matrix, Anchor) = (Axes.ToUnity(rows[0].Quad, rows[1].Quad, rows[2].Quad), marker["anchor"].Point);
            (Properties, Data) = (marker["properties"].Record, marker["data"].Record);
        }
    }
}
