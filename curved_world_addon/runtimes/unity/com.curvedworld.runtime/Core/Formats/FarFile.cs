using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A square of 2^depth × 2^depth chunks, merged.</summary>
    public readonly struct FarNode
    {
        public readonly int Depth, Triangles;
        /// <summary>Among the nodes of its depth.</summary>
        public readonly Int2 Index;
        public readonly Box WarpedBounds;

        internal FarNode(Cursor entry) =>
            (Depth, Index, Triangles, WarpedBounds) =
                (entry.Count(), new Int2(entry.Count(), entry.Count()), entry.Count(), entry.Box());
    }

    /// <summary>The .far file of a zone that has one. Meshes are read when asked for, by any number of threads.</summary>
    public sealed class FarFile
    {
        const int EntrySize = 40;

        /// <summary>Those that have ground.</summary>
        public readonly FarNode[] Nodes;
        /// <summary>The depth of the one node that covers the map.</summary>
        public readonly int RootDepth;
        readonly Container file;
        readonly Grid grid;
        readonly Dictionary<long, int> numbers = new Dictionary<long, int>();

        public FarFile(IFileSource source, ZoneRecord zone)
        {
            (file, grid) = (Container.Open(source, zone.Far.File, "CWFF"), zone.Grid);
            while (1 << RootDepth < Math.Max(grid.ChunkCounts.X, grid.ChunkCounts.Y))
                RootDepth++;
            using Cursor cursor =
                file.Cursor("LIST", 0, (long)EntrySize * grid.ChunkCounts.X * grid.ChunkCounts.Y * (RootDepth + 1));
            Nodes = new FarNode[cursor.Remaining / EntrySize];
            for (int number = 0; number < Nodes.Length; number++)
            {
                FarNode node = Nodes[number] = new FarNode(cursor);
                if (!IsOnMap(node.Depth, node.Index) || !numbers.TryAdd(Key(node.Depth, node.Index), number))
                    throw file.Damaged("it lists a node twice, or one that is not on the map");
            }
            cursor.Finish();
        }

        /// <summary>A node's place in <see cref="Nodes"/>, or −1 where there is no ground. It allocates nothing.</summary>
        public int Find(int depth, Int2 index) =>
            IsOnMap(depth, index) && numbers.TryGetValue(Key(depth, index), out int number) ? number : -1;

        /// <summary>A node's mesh in logic space, with "map_uv", which addresses the far map.</summary>
        public MeshData ReadMesh(int number)
        {
            Int2 corner = Nodes[number].Index * (grid.ChunkCells << Nodes[number].Depth);
            return LatticeMesh.Read(file, number, grid, corner, LatticeMesh.FarLayout,
                (Vector2.One / grid.Cells, (Vector2)corner / grid.Cells));
        }

        bool IsOnMap(int depth, Int2 index) =>
            depth >= 0 && depth <= RootDepth && new Window(default, grid.SquaresOf(grid.ChunkCells << depth)).Contains(index);

        static long Key(int depth, Int2 index) => ((long)index.Y << 32) + (index.X << 5) + depth;
    }
}
