using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>The surface of a chunk's mesh, in logic space, sorted into square bins of the map. It never changes.</summary>
    sealed class Faces
    {
        /// <summary>A floor may be this far over a point, and still count as under it.</summary>
        const float StepUp = 0.5f;
        static readonly List<int> None = new List<int>();

        public readonly Vector3[] Positions;
        readonly Dictionary<Int2, List<int>> bins = new Dictionary<Int2, List<int>>();
        readonly Grid grid;
        readonly Int2 first, last;
        readonly int side;

        /// <summary>A triangle goes in every bin that its box reaches. It disposes of the mesh.</summary>
        public Faces(MeshData mesh, Grid grid, Int2 chunk, int side)
        {
            (this.grid, this.side, first, Positions) = (grid, side, chunk * grid.ChunkCells, new Vector3[mesh.VertexCount]);
            last = first + grid.Extent(chunk) - new Int2(1, 1);
            var binOf = new Int2[mesh.VertexCount];
            for (int vertex = 0; vertex < binOf.Length; vertex++)
                binOf[vertex] = BinAt(Positions[vertex] = mesh.Position(vertex));
            for (int at = 0; at < mesh.SurfaceIndexCount; at += 3)
            {
                Int2 a = binOf[mesh.Index(at)], b = binOf[mesh.Index(at + 1)], c = binOf[mesh.Index(at + 2)];
                for (int row = Math.Min(a.Y, Math.Min(b.Y, c.Y)); row <= Math.Max(a.Y, Math.Max(b.Y, c.Y)); row++)
                    for (int column = Math.Min(a.X, Math.Min(b.X, c.X)); column <= Math.Max(a.X, Math.Max(b.X, c.X)); column++)
                    {
                        if (!bins.TryGetValue(new Int2(column, row), out List<int> bin))
                            bins[new Int2(column, row)] = bin = new List<int>();
                        for (int corner = 0; corner < 3; corner++)
                            bin.Add(mesh.Index(at + corner));
                    }
            }
            mesh.Dispose();
        }

        /// <summary>Three corners for each triangle.</summary>
        public List<int> In(Int2 bin) => bins.TryGetValue(bin, out List<int> corners) ? corners : None;

        /// <summary>
        /// The height of the floor under a point on the map, or else of the lowest over it, or NaN. It fills in
        /// that triangle's three corners, each with its weight as W.
        /// </summary>
        public float FloorAt(Vector3 point, Span<Vector4> triangle)
        {
            List<int> corners = In(BinAt(point));
            float best = float.NaN, limit = point.Y + StepUp;
            for (int at = 0; at < corners.Count; at += 3)
            {
                Vector3 a = Positions[corners[at]], b = Positions[corners[at + 1]], c = Positions[corners[at + 2]];
                float area = Turn(b - a, c - a), toB = Turn(point - a, c - a) / area, toC = Turn(b - a, point - a) / area;
                if (!(area > 0) || toB < -1e-3f || toC < -1e-3f || toB + toC > 1 + 1e-3f)
                    continue;
                float height = a.Y + toB * (b.Y - a.Y) + toC * (c.Y - a.Y);
                if (best <= limit ? height <= limit && height > best : !(height >= best))
                    (best, triangle[0], triangle[1], triangle[2]) = (height, new Vector4(a, 1 - toB - toC), new Vector4(b, toB), new Vector4(c, toC));
            }
            return best;
        }

        // Positive if clockwise from above.
        static float Turn(Vector3 a, Vector3 b) => a.Z * b.X - a.X * b.Z;

        Int2 BinAt(Vector3 logic) => Int2.Floor(Vector2.Clamp(grid.ToCells(logic), first, last)).Over(side);
    }
}
