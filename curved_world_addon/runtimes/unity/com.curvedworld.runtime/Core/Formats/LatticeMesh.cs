using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace CurvedWorld
{
    /// <summary>Decodes a heightfield's meshes: the sections MESH and COLL.</summary>
    static class LatticeMesh
    {
        const int SubdivisionBits = 14, NormalScale = 511;
        const double ColliderUnit = 1e-3;

        public static readonly MeshAttribute[] ChunkLayout = MeshData.Layout(("tile_uv", 2)), FarLayout = MeshData.Layout(("map_uv", 2));
        static readonly MeshAttribute[] ColliderLayout = { new MeshAttribute("position", 0, 3) };

        [StructLayout(LayoutKind.Sequential)]
        struct Vertex
        {
            public Vector3 Position, Normal;
            public Vector2 Uv;
        }

        /// <summary>The mesh whose south-west corner is at a grid position. Its uv is its place from there, in cells, mapped.</summary>
        public static MeshData Read(Container file, int number, Grid grid, Int2 corner, MeshAttribute[] layout, (Vector2 Scale, Vector2 Offset) uv)
        {
            using Cursor cursor = file.Cursor("MESH", number);
            int count = cursor.Count(), surface = cursor.Count(), skirts = cursor.Count(), shift = cursor.Count();
            if (surface == 0 || shift > SubdivisionBits)
                throw cursor.Damaged("a mesh's header is malformed");
            MeshData mesh = MeshData.For(cursor, count, (long)surface + skirts, 5, layout);
            mesh.SurfaceIndexCount = 3 * surface;
            using (var streams = new Rented<int>(5 * count))
            {
                for (int stream = 0; stream < 5; stream++)
                    cursor.Stream(streams.Span.Slice(stream * count, count));
                Span<Vertex> vertices = MemoryMarshal.Cast<float, Vertex>(mesh.Vertices.AsSpan(0, count * mesh.Stride));
                Place(streams.Span, vertices, grid, corner, 1.0 / (1 << SubdivisionBits - shift), uv.Scale, uv.Offset);
                Orient(streams.Span.Slice(3 * count), vertices);
            }
            ReadTriangles(cursor, mesh);
            return mesh;
        }

        public static MeshData ReadCollider(Container file)
        {
            using Cursor cursor = file.Cursor("COLL", 0);
            MeshData mesh = MeshData.For(cursor, cursor.Count(), cursor.Count(), 3, ColliderLayout);
            for (int axis = 0; axis < 3; axis++)
                StoredMesh.ReadColumn(cursor, mesh, Axes.ToUnity(axis), ColliderUnit);
            ReadTriangles(cursor, mesh);
            return mesh;
        }

        // Grid positions are exact in doubles, so neighbours give a shared vertex the same bits.
        static void Place(Span<int> streams, Span<Vertex> vertices, Grid grid, Int2 corner, double unit, Vector2 scale, Vector2 offset)
        {
            int count = vertices.Length, column = 0, row = 0, height = 0;
            Span<int> columns = streams.Slice(0, count), rows = streams.Slice(count, count), heights = streams.Slice(2 * count, count);
            double west = corner.X, south = corner.Y, step = grid.HeightStep;
            float uScale = (float)(scale.X * unit), vScale = (float)(scale.Y * unit), uOffset = offset.X, vOffset = offset.Y;
            for (int i = 0; i < vertices.Length; i++)
            {
                column += columns[i];
                row += rows[i];
                height += heights[i];
                ref Vertex vertex = ref vertices[i];
                vertex.Position = grid.ToLogic(west + column * unit, height * step, south + row * unit);
                vertex.Uv.X = column * uScale + uOffset;
                vertex.Uv.Y = row * vScale + vOffset;
            }
        }

        static void Orient(Span<int> streams, Span<Vertex> vertices)
        {
            int p = 0, q = 0;
            Span<int> ps = streams.Slice(0, vertices.Length), qs = streams.Slice(vertices.Length, vertices.Length);
            for (int i = 0; i < vertices.Length; i++)
            {
                float x = p += ps[i], y = q += qs[i], z = NormalScale - MathF.Abs(x) - MathF.Abs(y);
                z = z < 0 ? 0 : z;
                vertices[i].Normal = Axes.ToUnity(new Vector3(x, y, z)) * (1 / MathF.Sqrt(x * x + y * y + z * z));
            }
        }

        static void ReadTriangles(Cursor cursor, MeshData mesh)
        {
            int count = mesh.IndexCount / 3, c = 0;
            using var streams = new Rented<int>(3 * count);
            Span<int> toA = streams.Span.Slice(0, count), toB = streams.Span.Slice(count, count), toC = streams.Span.Slice(2 * count, count);
            cursor.Stream(toA);
            cursor.Stream(toB);
            cursor.Stream(toC);
            cursor.Finish();
            uint limit = (uint)mesh.VertexCount;
            (int[] wide, ushort[] narrow) = (mesh.WideIndices, mesh.ShortIndices);
            for (int i = 0, at = 0; i < count; i++, at += 3)
            {
                c += toC[i];
                int a = c + toA[i], b = c + toB[i];
                if ((uint)a >= limit || (uint)b >= limit || (uint)c >= limit)
                    throw cursor.Damaged("a mesh's triangles use vertices that it does not have");
                if (wide != null)
                    (wide[at], wide[at + 1], wide[at + 2]) = (a, c, b);
                else
                    (narrow[at], narrow[at + 1], narrow[at + 2]) = ((ushort)a, (ushort)c, (ushort)b);
            }
        }
    }
}
