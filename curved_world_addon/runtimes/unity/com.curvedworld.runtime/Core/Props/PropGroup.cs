using System;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Neighbouring instances of one prop, which share a LOD, a lightmap page and a draw call. Arrays have an item for each.</summary>
    public sealed class PropGroup
    {
        /// <summary>Unity draws at most 511 instances at once where their scale may be uneven.</summary>
        public const int MostInstances = 511;

        public readonly Prop Prop;
        /// <summary>Empty where the game's prefabs take the place of its meshes.</summary>
        public readonly PropModel[] Lods;
        /// <summary>From the models' space to logic space. None mirrors.</summary>
        public readonly Matrix4x4[] Matrices;
        /// <summary>The logic offset from each one's origin to its anchor.</summary>
        public readonly Vector4[] Anchors;
        /// <summary>Its place among the chunk's pages, or -1.</summary>
        public readonly int Page;
        /// <summary>On that page, uv = xy + zw × the lightmap UV. Null with no page.</summary>
        public readonly Vector4[] Rects;
        /// <summary>The probes' light, for each face in turn. Null with a page, or with no probes.</summary>
        public readonly Vector4[][] Faces;
        /// <summary>Where the prefabs go, or null.</summary>
        public readonly PropPlace[] Places;
        public readonly PropExtent Extent;
        /// <summary>Under the warp that was built.</summary>
        internal readonly Box Warped;
        readonly PropBatch batch;

        internal PropGroup(PropContents chunk, PropBatch batch, PropModel[] lods, int page, int[] members)
        {
            PropInstances all = chunk.Instances;
            (this.batch, Prop, Lods, Page) = (batch, chunk.Props.File.Props[batch.Prop], lods, page);
            Matrices = Array.ConvertAll(members, i => batch.IsMirrored ? PropModel.Mirror * all.Matrices[i] : all.Matrices[i]);
            Anchors = Array.ConvertAll(members, i => new Vector4(all.Anchors[i] - all.Matrices[i].Translation, 0));
            Warped = members.Select(i => all.WarpedBounds[i]).Aggregate(Numbers.Union);

            Box own = lods.Select(lod => lod.Bounds).DefaultIfEmpty().Aggregate(Numbers.Union);
            Box[] boxes = Array.ConvertAll(Matrices, matrix => PropExtent.Transformed(own, matrix));
            // A merged prop is not scaled, and has an anchor in each vertex.
            float reach = lods.Select(lod => lod.Reach).DefaultIfEmpty().Max();
            Extent = boxes.Select((box, n) => reach > 0 ? PropExtent.Of(box, Prop.Follow, box.Grown(reach), reach)
                : PropExtent.Of(box, Prop.Follow, all.Anchors[members[n]])).Aggregate((a, b) => a.With(b));

            if (lods.Length == 0)
                Places = Array.ConvertAll(members, i => new PropPlace(chunk.Props.File, all, batch, i));
            else if (page >= 0)
                Rects = Array.ConvertAll(members, chunk.RectOf);
            else if (chunk.Props.Probes is ZoneProbes probes)
            {
                ProbeLight[] light = Array.ConvertAll(boxes, box => probes.At(box.Centre));
                Faces = Enumerable.Range(0, ProbeFile.Faces).Select(face => Array.ConvertAll(light, one => new Vector4(one[face], 0))).ToArray();
            }
        }

        /// <summary>The LOD for a distance, or -1 if it is not drawn.</summary>
        public int LodAt(float distance)
        {
            int lod = 0;
            for (float from = batch.LodDistance; lod + 1 < Lods.Length && distance >= from; from *= 2)
                lod++;
            return distance <= batch.Distance ? lod : -1;
        }

        /// <summary>Fills in the matrices of a copy at a logic offset.</summary>
        public void Shift(Vector3 offset, Span<Matrix4x4> into)
        {
            Matrices.CopyTo(into);
            for (int i = 0; i < Matrices.Length; i++)
                into[i].Translation += offset;
        }
    }
}
