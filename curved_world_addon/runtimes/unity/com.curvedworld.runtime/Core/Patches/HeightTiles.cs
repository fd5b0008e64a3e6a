using System;
using System.Collections.Generic;

namespace CurvedWorld
{
    /// <summary>
    /// The window's heights on the GPU: an array of layers of tiles, and a table of each chunk's tile. As the window
    /// scrolls, the chunks at its new edge take the tiles of those that left, and no other tile is touched.
    /// </summary>
    public sealed class HeightTiles
    {
        /// <summary>As many as every GPU has.</summary>
        const int MostLayers = 256;

        /// <summary>Texels along a tile.</summary>
        public readonly int TileSide;
        readonly Grid grid;
        readonly Dictionary<Int2, (int Number, int[] Texels)> held = new Dictionary<Int2, (int, int[])>();
        readonly Stack<int> free = new Stack<int>();

        internal HeightTiles(Grid grid) => (this.grid, TileSide) = (grid, grid.ChunkCells + 1);

        /// <summary>Make a new array of <see cref="Layers"/> of <see cref="LayerSide"/>, or none if that is 0. Its tiles follow.</summary>
        public event Action Resized;

        /// <summary>Upload a tile: its layer, the texel of its corner there, and its rows from the south as RGBA32.</summary>
        public event Action<int, Int2, int[]> Filled;

        /// <summary>Upload the <see cref="Table"/>. It follows each run of the other two.</summary>
        public event Action TableChanged;

        public int Layers { get; private set; }

        /// <summary>Texels along a layer.</summary>
        public int LayerSide => Across * TileSide;

        /// <summary>RGBA32, a texel for each chunk of the map: its tile's column, row and layer, and 255 if it has one.</summary>
        public int[] Table { get; private set; }

        int Across { get; set; }

        /// <summary>Holds just these chunks. If it must grow, it makes room for at least <paramref name="expected"/>.</summary>
        internal void Hold(Dictionary<Int2, Selection> chunks, int expected)
        {
            Table ??= new int[grid.ChunkCounts.X * grid.ChunkCounts.Y];
            foreach (Int2 index in new List<Int2>(held.Keys))
                if (!chunks.TryGetValue(index, out Selection chunk) || chunk.Tree.Tile != held[index].Texels)
                {
                    free.Push(held[index].Number);
                    held.Remove(index);
                    Table[index.Y * grid.ChunkCounts.X + index.X] = 0;
                }
            if (chunks.Count > held.Count + free.Count || expected == 0)
                Resize(Math.Max(expected, chunks.Count + chunks.Count / 4));
            foreach (var (index, chunk) in chunks)
                if (!held.ContainsKey(index))
                    Fill(index, chunk.Tree.Tile, free.Pop());
            TableChanged?.Invoke();
        }

        void Resize(int capacity)
        {
            Across = Math.Max((int)Math.Ceiling(Math.Sqrt((double)capacity / MostLayers)), 1);
            Layers = (capacity + Across * Across - 1) / (Across * Across);
            held.Clear();
            free.Clear();
            for (int number = Layers * Across * Across - 1; number >= 0; number--)
                free.Push(number);
            Resized?.Invoke();
        }

        void Fill(Int2 index, int[] texels, int number)
        {
            int column = number % Across, row = number / Across % Across, layer = number / (Across * Across);
            held[index] = (number, texels);
            Table[index.Y * grid.ChunkCounts.X + index.X] = column | row << 8 | layer << 16 | 255 << 24;
            Filled?.Invoke(layer, new Int2(column, row) * TileSide, texels);
        }
    }
}
