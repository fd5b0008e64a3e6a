using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// Decodes a heightfield's meshes: the sections MESH and COLL. Its loops use plain arrays and numbers, which Mono runs
    /// fastest.
    /// </summary>
    static class LatticeMesh
    {
        const int SubdivisionBits = 14, NormalScale = 511, Stride = 8;
        const double ColliderUnit = 1e-3;

        public static readonly MeshAttribute[] ChunkLayout =
            MeshData.Layout(("tile_uv", 2)), FarLayout = MeshData.Layout(("map_uv", 2));
        static readonly MeshAttribute[] ColliderLayout = { new MeshAttribute("position", 0, 3) };

        /// <summary>
        /// The mesh whose south-west corner is at a grid position. Its uv is its place from there, in cells, mapped.
        /// </summary>
        public static MeshData Read(Container file, int number, Grid grid, Int2 corner, MeshAttribute[] layout,
            (Vector2 Scale, Vector2 Offset) uv)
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
                    cursor.Stream(streams.Array, stream * count, count);
                Place(streams.Array, mesh, grid, corner, 1.0 / (1 << SubdivisionBits - shift), uv.Scale, uv.Offset);
                Orient(streams.Array, mesh);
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
        static void Place(int[] streams, MeshData mesh, Grid grid, Int2 corner, double unit, Vector2 scale, Vector2 offset)
        {
            int count = mesh.VertexCount, column = 0, row = 0, height = 0;
            float[] vertices = mesh.Vertices;
            double west = corner.X, south = corner.Y;
            float uScale = (float)(scale.X * unit), vScale = (float)(scale.Y * unit), uOffset = offset.X, vOffset = offset.Y;
            for (int i = 0, at = 0; i < count; i++, at += Stride)
            {
                column += streams[i];
                row += streams[count + i];
                height += streams[2 * count + i];
                double east = west + column * unit, north = south + row * unit;
                vertices[at + Axes.X] = (float)grid.LogicX(east, north);
                vertices[at + Axes.Y] = (float)grid.LogicY(east, north);
                vertices[at + Axes.Z] = (float)(height * grid.HeightStep);
                vertices[at + 6] = column * uScale + uOffset;
                vertices[at + 7] = row * vScale + vOffset;
            }
        }

        static void Orient(int[] streams, MeshData mesh)
        {
            int count = mesh.VertexCount, p = 0, q = 0;
            float[] vertices = mesh.Vertices;
            for (int i = 3 * count, at = 3; i < 4 * count; i++, at += Stride)
            {
                p += streams[i];
                q += streams[count + i];
                int up = NormalScale - ((p ^ p >> 31) - (p >> 31)) - ((q ^ q >> 31) - (q >> 31)); // |p| and |q|, with no branch
                double x = p, y = q, z = up < 0 ? 0 : up, scale = 1 / Math.Sqrt(x * x + y * y + z * z);
                vertices[at + Axes.X] = (float)(x * scale);
                vertices[at + Axes.Y] = (float)(y * scale);
                vertices[at + Axes.Z] = (float)(z * scale);
            }
        }

        static void ReadTriangles(Cursor cursor, MeshData mesh)
        {
            int count = mesh.IndexCount / 3, c = 0;
            using var streams = new Rented<int>(3 * count);
            int[] values = streams.Array;
            for (int stream = 0; stream < 3; stream++)
                cursor.Stream(values, stream * count, count);
            cursor.Finish();
            uint limit = (uint)mesh.VertexCount;
            (int[] wide, ushort[] narrow) = (mesh.WideIndices, mesh.ShortIndices);
            for (int i = 0, at = 0; i < count; i++, at += 3)
            {
                c += values[2 * count + i];
                int a = c + values[i], b = c + values[count + i];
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
