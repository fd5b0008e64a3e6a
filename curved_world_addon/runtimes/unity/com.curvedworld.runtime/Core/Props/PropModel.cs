using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>One LOD of a prop, ready to upload. It is shared by the chunks that draw it.</summary>
    public sealed class PropModel
    {
        /// <summary>
        /// Unity culls the same side of all instances in a call. So for those that mirror, the mesh is mirrored by this, and
        /// their matrices are again, which leaves them plain.
        /// </summary>
        public static readonly Matrix4x4 Mirror = Matrix4x4.CreateScale(-1, 1, 1);

        /// <summary>
        /// Each material, its mesh and its part of that. Materials that read the same attributes share a mesh. A vertex has a
        /// position, a normal, a colour, a UV, a lightmap UV, a second UV and, if <see cref="HasAnchors"/>, its own anchor.
        /// </summary>
        public readonly (string Material, MeshData Mesh, int Part)[] Surfaces;
        public readonly bool HasAnchors;
        internal readonly Box Bounds;
        /// <summary>How far a vertex can be from its own anchor.</summary>
        internal readonly float Reach;

        internal PropModel(MeshData stored, bool isMirrored, IReadOnlyDictionary<string, MaterialLook> looks)
        {
            MeshAttribute anchor = stored.Find("anchor");
            HasAnchors = anchor.Width == 3;
            Bounds = PropExtent.Transformed(stored.Bounds, isMirrored ? Mirror : Matrix4x4.Identity);
            for (int vertex = 0, at = anchor.Offset; HasAnchors && vertex < stored.VertexCount; vertex++, at += stored.Stride)
                Reach = Math.Max(Reach, Vector3.Distance(stored.Position(vertex), new Vector3(stored.Vertices[at], stored.Vertices[at + 1], stored.Vertices[at + 2])));
            if (isMirrored)
                Reflect(stored, anchor);

            var meshes = new Dictionary<(string, string, string), MeshData>();
            MeshData For(string material)
            {
                var read = (looks.GetValueOrDefault(material) ?? MaterialLook.Plain).Attributes;
                (string, int, float)[] wanted = { (read.Colour, 4, 1), (read.Uv, 2, 0), ("lightmap", 2, 0), (read.SecondUv, 2, 0), ("anchor", 3, 0) };
                return meshes.GetValueOrDefault(read) ?? (meshes[read] = stored.Arranged(HasAnchors ? wanted : wanted.Take(4).ToArray()));
            }
            Surfaces = Enumerable.Range(0, stored.Parts.Length).Where(part => stored.Parts[part].Count > 0)
                .Select(part => (stored.Parts[part].Material, For(stored.Parts[part].Material), part)).ToArray();
        }

        static void Reflect(MeshData mesh, MeshAttribute anchor)
        {
            foreach (MeshAttribute vector in new[] { mesh.Find("position"), mesh.Find("normal"), anchor })
                for (int vertex = 0; vector.Width > 0 && vertex < mesh.VertexCount; vertex++)
                    mesh.Vertices[vertex * mesh.Stride + vector.Offset] *= -1;
            foreach (MeshPart part in mesh.Parts)
                Array.Reverse(mesh.WideIndices ?? (Array)mesh.ShortIndices, part.Start, part.Count);
        }
    }
}
