using System;
using System.Numerics;
using System.Threading;

namespace CurvedWorld
{
    /// <summary>A .chunk file. Sections are read when asked for, by any number of threads.</summary>
    public sealed class ChunkFile
    {
        const int SmallestNode = 16;

        readonly Container file;
        readonly ZoneRecord zone;
        readonly Int2 index;
        readonly Lazy<Container> weights;

        public ChunkFile(IFileSource source, ZoneRecord zone, ChunkRecord chunk)
        {
            (file, this.zone, index) = (Container.Open(source, chunk.File, "CWCH"), zone, chunk.Index);
            if (zone.Paint != null && zone.Paint.VertexWeights.TryGetValue(index, out FileRecord splat))
                weights = new Lazy<Container>(() => Container.Open(source, splat, "CWSP"), LazyThreadSafetyMode.PublicationOnly);
        }

        /// <summary>
        /// A LOD in logic space, with "tile_uv". A heightfield's has nothing more. A mesh terrain's also has its own
        /// attributes and materials, and "weights" for the chunk's four layers if they are in its vertices.
        /// </summary>
        public MeshData ReadLod(int level) => zone.IsMesh
            ? StoredMesh.Read(file, level, ReadAtlasSize(), weights?.Value)
            : LatticeMesh.Read(file, level, zone.Grid, index * zone.Grid.ChunkCells, LatticeMesh.ChunkLayout,
                zone.Grid.TileMapping(index));

        /// <summary>The warped collider's positions and triangles, where its kind is a mesh.</summary>
        public MeshData ReadCollider() => LatticeMesh.ReadCollider(file);

        /// <summary>The columns and rows of texels in a mesh terrain's atlas.</summary>
        public Int2 ReadAtlasSize()
        {
            using Cursor cursor = file.Cursor("ATLS", 0);
            var size = new Int2(cursor.Count(), cursor.Count());
            return size.X > 0 && size.Y > 0 ? size : throw file.Damaged("its atlas is empty");
        }

        /// <summary>A heightfield's heights, holes and diagonals.</summary>
        public Samples ReadSamples()
        {
            Int2 cells = zone.Grid.Extent(index);
            int columns = cells.X + 1, rows = cells.Y + 1;
            using Cursor cursor = file.Cursor("HGHT", 0, 13 + 4L * columns * rows);
            if (cursor.Int() != columns || cursor.Int() != rows)
                throw file.Damaged($"it does not have the {columns} by {rows} samples that belong");
            int first = cursor.Int();
            cursor.Expect(columns * rows);
            var steps = new int[columns * rows];
            cursor.Stream(steps);
            cursor.Finish();
            // Each row's running sum is its rise over the row to the south.
            for (int row = 0, at = 0; row < rows; row++)
                for (int column = 0, rise = 0; column < columns; column++, at++)
                    steps[at] = (rise += steps[at]) + (row > 0 ? steps[at - columns] : first);
            return new Samples(index, cells, zone.Grid.HeightStep, steps, ReadBits("HOLE", cells), ReadBits("FLIP", cells));
        }

        /// <summary>A heightfield's quadtree.</summary>
        public NodeTable ReadNodes()
        {
            int count = 0;
            for (int side = zone.Grid.ChunkCells; side >= SmallestNode; side /= 2)
                count = 4 * count + 1;
            using Cursor cursor = file.Cursor("NODE", 0, 15 + 12L * count);
            if (cursor.Int() != count)
                throw file.Damaged($"it does not have the {count} nodes that belong");
            var table = new NodeTable(count, cursor.Count(), cursor.Count());
            cursor.Stream(table.Low);
            cursor.Stream(table.High);
            cursor.Stream(table.Error);
            cursor.Finish();
            for (int node = 0, low = 0; node < count; node++)
            {
                if (table.High[node] < 0 || table.Error[node] < 0)
                    throw file.Damaged("a node has a negative range or error");
                table.Low[node] = low += table.Low[node];
                table.High[node] += low;
            }
            return table;
        }

        byte[] ReadBits(string tag, Int2 cells) =>
            file.Has(tag) ? file.ReadArray<byte>(tag, 0, (cells.X * cells.Y + 7) / 8) : null;
    }

    /// <summary>
    /// The surface that a chunk's heights, holes and diagonals make. A place is in cells from its south-west corner.
    /// </summary>
    public sealed class Samples
    {
        public readonly Int2 Index, Cells;
        /// <summary>Metres in a step.</summary>
        public readonly double HeightStep;
        /// <summary>Each sample's height, row by row from the south-west. A row has one more than it has cells.</summary>
        public readonly int[] Steps;
        /// <summary>A bit for each cell, lowest first, or null where none is set.</summary>
        public readonly byte[] Holes, Flips;

        public Samples(Int2 index, Int2 cells, double heightStep, int[] steps, byte[] holes = null, byte[] flips = null) =>
            (Index, Cells, HeightStep, Steps, Holes, Flips) = (index, cells, heightStep, steps, holes, flips);

        public bool IsHole(int column, int row) => Bit(Holes, column, row);

        /// <summary>Whether a cell's diagonal runs from south-west to north-east.</summary>
        public bool IsRising(int column, int row) => ((column + row & 1) == 0) != Bit(Flips, column, row);

        /// <summary>The cell of a place. The north and east edges belong to the last ones.</summary>
        public Int2 CellOf(Vector2 place) =>
            new Int2(Math.Clamp((int)place.X, 0, Cells.X - 1), Math.Clamp((int)place.Y, 0, Cells.Y - 1));

        /// <summary>The logic height, or NaN in a hole.</summary>
        public float HeightAt(Vector2 place)
        {
            Int2 cell = CellOf(place);
            if (IsHole(cell.X, cell.Y))
                return float.NaN;
            double x = place.X - cell.X, y = place.Y - cell.Y;
            double last = IsRising(cell.X, cell.Y) ? Math.Min(x, y) : Math.Max(x + y - 1, 0);
            int south = cell.Y * (Cells.X + 1) + cell.X, north = south + Cells.X + 1;
            return (float)(HeightStep * ((1 - x - y + last) * Steps[south] + (x - last) * Steps[south + 1] + (y - last) * Steps[north] + last * Steps[north + 1]));
        }

        bool Bit(byte[] bits, int column, int row)
        {
            int cell = row * Cells.X + column;
            return bits != null && (bits[cell >> 3] >> (cell & 7) & 1) != 0;
        }
    }

    /// <summary>
    /// A chunk's nodes of 16 cells and more: the whole, then its quarters row by row, with level l starting at (4^l − 1) /
    /// 3.
    /// </summary>
    public sealed class NodeTable
    {
        /// <summary>Each node's least and greatest height, in steps.</summary>
        public readonly int[] Low, High;
        /// <summary>Each node's error, in millimetres.</summary>
        public readonly int[] Error;
        /// <summary>In millimetres: the error of every leaf, and that added at 8 cells.</summary>
        public readonly int LeafError, AddedError;

        public NodeTable(int count, int leafError, int addedError) =>
            (Low, High, Error, LeafError, AddedError) = (new int[count], new int[count], new int[count], leafError, addedError);
    }
}
