using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Decodes the section FREE: a prop's mesh, or a LOD of a mesh terrain.</summary>
    static class StoredMesh
    {
        const int MostAttributes = 1 << 10, MostMaterials = 1 << 16;
        // Any 32-bit integer times this still fits a float.
        const double LargestNumber = 1e28;

        /// <summary>
        /// A terrain's has the size of its atlas, and its "texel" becomes "tile_uv". It may have four weights a vertex.
        /// </summary>
        public static MeshData Read(Container file, int number, Int2? atlas = null, Container weights = null)
        {
            using Cursor cursor = file.Cursor("FREE", number);
            int count = cursor.Count(), triangles = cursor.Count(), channelCount = cursor.Count(), materials = cursor.Count();
            if (channelCount > MostAttributes || materials > MostMaterials)
                throw cursor.Damaged($"a mesh has over {MostAttributes} attributes or {MostMaterials} materials");
            double[] origin = { Number(cursor), Number(cursor), Number(cursor) }, step =
                { Step(cursor), Step(cursor), Step(cursor) };
            double error = Number(cursor);
            var channels = new List<(string Name, int Width)>();
            var steps = new double[channelCount];
            int streams = 6;
            for (int i = 0; i < channelCount; i++)
            {
                channels.Add((cursor.Text(), cursor.Count()));
                steps[i] = Step(cursor);
                if (channels[i].Width > MostAttributes)
                    throw cursor.Damaged("a mesh's attribute is wider than it can be");
                streams += channels[i].Width;
            }
            MeshPart[] parts = ReadParts(cursor, materials, triangles);
            if (atlas.HasValue)
            {
                if (channelCount == 0 || channels[channelCount - 1] != ("texel", 2))
                    throw cursor.Damaged("a terrain's mesh has no place in its atlas");
                channels[channelCount - 1] = ("tile_uv", 2);
            }
            if (weights != null)
                channels.Add(("weights", 4));

            MeshData mesh = MeshData.For(cursor, count, triangles, streams, MeshData.Layout(channels.ToArray()));
            (mesh.Parts, mesh.Error) = (parts, error >= 0 ? (float)error : throw cursor.Damaged("a mesh's error is negative"));
            for (int axis = 0; axis < 3; axis++)
                ReadColumn(cursor, mesh, Axes.ToUnity(axis), step[axis], origin[axis]);
            ReadNormals(cursor, mesh);
            for (int i = 0; i < channelCount; i++)
            {
                MeshAttribute attribute = mesh.Attributes[2 + i];
                bool isPoint = channels[i] == ("anchor", 3), isTile = atlas.HasValue && i == channelCount - 1;
                for (int part = 0; part < attribute.Width; part++)
                    ReadColumn(cursor, mesh, attribute.Offset + (isPoint ? Axes.ToUnity(part) : part), isTile
                        ? steps[i] / atlas.Value[part] : steps[i]);
            }
            ReadCorners(cursor, mesh);
            if (weights != null)
                ReadWeights(weights, number, mesh);
            return mesh;
        }

        /// <summary>One float of every vertex, from a summed stream.</summary>
        public static void ReadColumn(Cursor cursor, MeshData mesh, int offset, double step, double origin = 0)
        {
            using var rented = new Rented<int>(mesh.VertexCount);
            int[] differences = rented.Array;
            cursor.Stream(differences, 0, mesh.VertexCount);
            float[] vertices = mesh.Vertices;
            for (int i = 0, sum = 0, stride = mesh.Stride; i < rented.Length; i++, offset += stride)
                vertices[offset] = (float)(origin + step * (sum += differences[i]));
        }

        static double Number(Cursor cursor)
        {
            double number = cursor.Double();
            return Math.Abs(number) <= LargestNumber ? number : throw cursor.Damaged("a mesh has a number that is too large");
        }

        static double Step(Cursor cursor)
        {
            double step = Number(cursor);
            return step > 0 ? step : throw cursor.Damaged("a mesh has a step that is not above zero");
        }

        static MeshPart[] ReadParts(Cursor cursor, int materials, int triangles)
        {
            var parts = new MeshPart[materials];
            long done = 0;
            for (int i = 0; i < materials; i++)
            {
                (string name, int count) = (cursor.Text(), cursor.Count());
                parts[i] = new MeshPart(name, 3 * (int)done, 3 * count);
                done += count;
            }
            return done == triangles ? parts : throw cursor.Damaged("a mesh's materials do not add up to its triangles");
        }

        static void ReadNormals(Cursor cursor, MeshData mesh)
        {
            for (int axis = 0; axis < 3; axis++)
                ReadColumn(cursor, mesh, 3 + Axes.ToUnity(axis), 1);
            float[] vertices = mesh.Vertices;
            for (int at = 3; at < mesh.VertexCount * mesh.Stride; at += mesh.Stride)
            {
                var normal = new Vector3(vertices[at], vertices[at + 1], vertices[at + 2]);
                normal = normal == Vector3.Zero ? Vector3.UnitY : Vector3.Normalize(normal);
                (vertices[at], vertices[at + 1], vertices[at + 2]) = (normal.X, normal.Y, normal.Z);
            }
        }

        // Each corner counts back from the first vertex that is not yet used.
        static void ReadCorners(Cursor cursor, MeshData mesh)
        {
            using var rented = new Rented<int>(mesh.IndexCount);
            Span<int> corners = rented.Span;
            cursor.Stream(rented.Array, 0, corners.Length);
            cursor.Finish();
            for (int i = 0, unused = 0; i < corners.Length; i++)
            {
                int index = corners[i] = unused - corners[i];
                if ((uint)index >= mesh.VertexCount)
                    throw cursor.Damaged("a mesh's triangles use vertices that it does not have");
                unused = Math.Max(unused, index + 1);
            }
            for (int i = 0; i < corners.Length; i += 3)
                (corners[i + 1], corners[i + 2]) = (corners[i + 2], corners[i + 1]);
            ushort[] narrow = mesh.ShortIndices;
            if (narrow == null)
                corners.CopyTo(mesh.WideIndices);
            else
                for (int i = 0; i < corners.Length; i++)
                    narrow[i] = (ushort)corners[i];
        }

        static void ReadWeights(Container file, int number, MeshData mesh)
        {
            using Cursor cursor = file.Exactly("WGHT", number, 4L * mesh.VertexCount);
            ReadOnlySpan<byte> weights = cursor.Take(cursor.Remaining);
            for (int i = 0; i < weights.Length; i++)
                mesh.Vertices[(i / 4 + 1) * mesh.Stride - 4 + i % 4] = weights[i] / 255f;
        }
    }
}
