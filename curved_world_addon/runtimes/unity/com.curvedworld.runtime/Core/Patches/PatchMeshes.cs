using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A patch of 4 × 4 squares; four slivers that join a finer edge to a coarser one; and one square.</summary>
    public enum PatchShape { Patch, Seam, Square }

    /// <summary>The meshes that the GPU terrain instances.</summary>
    public static class PatchMeshes
    {
        /// <summary>How many shapes there are.</summary>
        public const int Count = 3;

        /// <summary>On the unit square of x and z. Front faces are clockwise from above.</summary>
        public static (Vector3[] Vertices, int[] Indices) Of(PatchShape shape)
        {
            if (shape == PatchShape.Seam)
                return (Points(8, 0), new[] { 0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 8 });
            int side = shape == PatchShape.Patch ? Quadtree.Leaf : 1;
            var indices = new List<int>();
            for (int row = 0; row < side; row++)
                for (int column = 0; column < side; column++)
                    AddSquare(indices, row * (side + 1) + column, side + 1, (row + column & 1) == 0);
            return (Points(side, side), indices.ToArray());
        }

        /// <summary>The two triangles north-east of a vertex, in a lattice whose rows are <paramref name="up"/> apart.</summary>
        internal static void AddSquare(List<int> indices, int at, int up, bool isRising)
        {
            indices.Add(at);
            indices.Add(at + up + (isRising ? 1 : 0));
            indices.Add(at + 1);
            indices.Add(at + (isRising ? 0 : 1));
            indices.Add(at + up);
            indices.Add(at + up + 1);
        }

        static Vector3[] Points(int columns, int rows)
        {
            var points = new Vector3[(columns + 1) * (rows + 1)];
            for (int at = 0; at < points.Length; at++)
                points[at] = new Vector3(at % (columns + 1), 0, at / (columns + 1)) / columns;
            return points;
        }
    }
}
