using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A chunk, or a node of the far field. A chunk counts as the only child of the node of depth 0 that stands in for it.</summary>
    public readonly struct Square : IEquatable<Square>
    {
        public const int ChunkDepth = -1;

        public readonly Int2 Index;
        public readonly int Depth;

        public Square(Int2 index, int depth = ChunkDepth) => (Index, Depth) = (index, depth);

        public bool IsChunk => Depth == ChunkDepth;

        /// <summary>The node of the next depth that holds it.</summary>
        public Square Parent => new Square(IsChunk ? Index : new Int2(Index.X >> 1, Index.Y >> 1), Depth + 1);

        /// <summary>The logic point at height 0 in its middle.</summary>
        public Vector3 Middle(Grid grid)
        {
            int depth = Math.Max(Depth, 0);
            Int2 first = Index * (grid.ChunkCells << depth), extent = grid.Extent(Index, depth);
            return grid.ToLogic(first.X + extent.X / 2.0, 0, first.Y + extent.Y / 2.0);
        }

        public bool Equals(Square other) => Index == other.Index && Depth == other.Depth;
        public override bool Equals(object other) => other is Square square && Equals(square);
        public override int GetHashCode() => Index.GetHashCode() * 31 + Depth;
        public override string ToString() => IsChunk ? $"Chunk {Index}" : $"Far {Depth} {Index}";
    }

    /// <summary>Which nodes of the far field are drawn round a window.</summary>
    public static class FarCut
    {
        enum Fate { Drawn, Split, Inside }

        /// <summary>The nodes that cover all of the map but a window of slots, whether they have ground or not.</summary>
        public static List<Square> Round(Grid grid, int rootDepth, Window window)
        {
            var drawn = new List<Square>();
            Visit(default, rootDepth);
            return drawn;

            void Visit(Int2 node, int depth)
            {
                if (!grid.Contains(node * (1 << depth)))
                    return;
                var fate = (Fate)Math.Min((int)Along(0, node.X, depth), (int)Along(1, node.Y, depth));
                if (fate == Fate.Drawn)
                    drawn.Add(new Square(node, depth));
                for (int child = 0; fate == Fate.Split && child < 4; child++)
                    Visit(node * 2 + new Int2(child & 1, child >> 1), depth - 1);
            }

            // What would become of a node, were there only this axis.
            Fate Along(int axis, int number, int depth)
            {
                int count = grid.ChunkCounts[axis], side = window.Size[axis], first = number << depth;
                int margin = Math.Max((1 << depth >> 1) - 1, 0), size = Math.Min(1 << depth, count - first);
                int start = first - window.Start[axis] + margin; // in the grown window
                if (grid.Wraps(axis))
                    start = Numbers.Modulo(start + size - 1, count) - size + 1;
                if (start >= margin && start + size <= margin + side)
                    return Fate.Inside;
                return start < side + 2 * margin && start + size > 0 ? Fate.Split : Fate.Drawn;
            }
        }
    }
}
