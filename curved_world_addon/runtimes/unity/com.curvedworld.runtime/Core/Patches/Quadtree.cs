using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// A chunk's heights and the errors of its nodes. Places are in cells from its south-west corner, and a node is named
    /// by its size and any place in it. The tree goes on below its leaves where a cell sags too much by itself.
    /// </summary>
    sealed class Quadtree
    {
        public const int Leaf = 4;
        public const float SmallestPatch = 1f / 256;
        const int MostPatches = 1 << 16, SmallestStored = 16, MostSteps = 1 << 29;
        /// <summary>The flags beside a height in <see cref="Tile"/>, as the shader has them.</summary>
        const int Bare = 1, Flipped = 2;

        public readonly Samples Samples;
        /// <summary>Cells along a whole chunk.</summary>
        public readonly int Side;
        /// <summary>For each sample of a whole chunk, four times its height in steps, plus its flags.</summary>
        public readonly int[] Tile;

        readonly HashSet<Int2> irregular = new HashSet<Int2>();
        readonly float leafError;
        /// <summary>In metres, laid out as the file's, down to 8 cells. Endless where some ground is missing.</summary>
        readonly float[] errors;

        public Quadtree(ChunkFile file, ZoneRecord zone, IFileSource source)
        {
            NodeTable table = file.ReadNodes();
            (Samples, Side, leafError) = (file.ReadSamples(), zone.Grid.ChunkCells, Metres(table.LeafError));
            if (Array.Exists(Samples.Steps, steps => steps >= MostSteps || steps <= -MostSteps))
                throw new WorldFormatException(
                    $"{source.Describe(zone.ChunkAt(Samples.Index).File.Path)} is too high for the GPU terrain. Build with a larger height step.");
            (errors, Tile) = (new float[Side / Leaf * (Side / Leaf) / 3], new int[(Side + 1) * (Side + 1)]);
            ReadErrors(table, zone.Lods[0].Tolerance);
            Pack();
        }

        /// <summary>Whether a node is too coarse for a tolerance. If it is, so are all that hold it.</summary>
        public bool Splits(float size, Vector2 place, float tolerance) =>
            size <= Leaf ? leafError > tolerance && size > FinestPatch(tolerance) : errors[Number((int)size, (int)place.X, (int)place.Y)] > tolerance;

        /// <summary>Whether its patches can be made fine enough.</summary>
        public bool Keeps(float tolerance) => ErrorAt(FinestPatch(tolerance)) <= tolerance;

        /// <summary>Whether no patch fits a leaf, for a hole, a flipped diagonal or the map's edge.</summary>
        public bool IsIrregular(Vector2 leaf) => irregular.Count > 0 && irregular.Contains(Int2.Floor(leaf).Over(Leaf));

        /// <summary>The corners (column, height, row) of the drawn triangle at a place, each with its weight as W. False in a hole.</summary>
        public bool TriangleAt(Vector2 place, float tolerance, Span<Vector4> corners)
        {
            Vector2 inside = Vector2.Clamp(place, default, (Vector2)Samples.Cells - new Vector2(SmallestPatch / 4));
            Int2 cell = Int2.Floor(inside);
            if (Samples.IsHole(cell.X, cell.Y))
                return false;
            float size = Side;
            while (Splits(size, inside, tolerance))
                size /= 2;
            float step = size / Leaf;
            Int2 square = Int2.Floor(inside / step);
            Vector2 part = place / step - square;
            bool isRising = step == 1 ? Samples.IsRising(cell.X, cell.Y) : (square.X + square.Y & 1) == 0;
            float last = isRising ? Math.Min(part.X, part.Y) : Math.Max(part.X + part.Y - 1, 0);
            Span<float> weights = stackalloc[] { 1 - part.X - part.Y + last, part.X - last, part.Y - last, last };
            int unused = isRising ? (part.X > part.Y ? 2 : 1) : last > 0 ? 0 : 3;
            for (int corner = 0, count = 0; corner < 4; corner++)
            {
                Vector2 at = (Vector2)(square + new Int2(corner & 1, corner >> 1)) * step;
                if (corner != unused)
                    corners[count++] = new Vector4(at.X, HeightOfVertex(at, cell), at.Y, weights[corner]);
            }
            return true;
        }

        // One on a sample may touch a hole, and one between samples is in the cell or on its border.
        float HeightOfVertex(Vector2 at, Int2 cell)
        {
            Int2 sample = Int2.Floor(at);
            if (at == sample)
                return (float)(Samples.Steps[sample.Y * (Samples.Cells.X + 1) + sample.X] * Samples.HeightStep);
            return Samples.HeightAt(Vector2.Min(at, (Vector2)cell + new Vector2(1 - SmallestPatch / 16)));
        }

        static float Metres(int millimetres) => (float)(millimetres * 1e-3);

        int Number(int size, int column, int row)
        {
            int across = Side / size;
            return across * across / 3 + row / size * across + column / size;
        }

        // Sag falls with the square of a patch's size. It is doubled for where curvature jumps.
        float ErrorAt(float size) => size >= Leaf ? leafError : 2 * leafError * (size / Leaf) * (size / Leaf) + (float)Samples.HeightStep / 2;

        float FinestPatch(float tolerance)
        {
            Int2 cells = Samples.Cells;
            float size = Leaf, least = Math.Max(2 * MathF.Sqrt((float)cells.X * cells.Y / MostPatches), 2 * SmallestPatch);
            while (ErrorAt(size) > tolerance && size >= least)
                size /= 2;
            // A patch of two cells could not leave one of them out.
            return size == 2 && (Samples.Holes != null || ((cells.X | cells.Y) & 1) != 0) ? 1 : size;
        }

        void ReadErrors(NodeTable table, float leastTolerance)
        {
            for (int size = Side, at = 0; size > Leaf; size /= 2)
                for (int y = 0; y < Side; y += size)
                    for (int x = 0; x < Side; x += size, at++)
                    {
                        float bound = size < Side ? errors[Number(2 * size, x, y)] : float.PositiveInfinity, own = bound;
                        if (size >= SmallestStored)
                            own = Metres(table.Error[at]);
                        else if (bound > leastTolerance && x + size <= Samples.Cells.X && y + size <= Samples.Cells.Y)
                            own = (float)(FlatError(x, y) + table.AddedError * 1e-3);
                        errors[at] = Math.Min(own, bound);
                    }
        }

        // The greatest vertical distance of the samples of a node of 8 cells from its patch.
        double FlatError(int x, int y)
        {
            int up = Samples.Cells.X + 1;
            long worst = 0;
            for (int row = 0; row <= 8; row++)
                for (int column = 0; column <= 8; column++)
                {
                    // Each sample is midway between two of the patch's vertices, or is one.
                    bool isFalling = (row & column & 1) == 1 && (row / 2 + column / 2 & 1) == 1;
                    int at = (y + row) * up + x + column, apart = (row & 1) * up + (isFalling ? -1 : column & 1);
                    worst = Math.Max(worst, Math.Abs((long)Samples.Steps[at - apart] + Samples.Steps[at + apart] - 2L * Samples.Steps[at]));
                }
            return worst * Samples.HeightStep / 2;
        }

        void Pack()
        {
            Int2 cells = Samples.Cells;
            int up = Side + 1;
            for (int y = 0; y <= cells.Y; y++)
                for (int x = 0; x <= cells.X; x++)
                    Tile[y * up + x] = Samples.Steps[y * (cells.X + 1) + x] << 2 | (Samples.Holes == null ? 0 : Bare);
            for (int y = 0; y < cells.Y && (Samples.Holes ?? Samples.Flips) != null; y++)
                for (int x = 0; x < cells.X; x++)
                    Flag(x, y, y * up + x);
            for (int along = 0; along < Side; along += Leaf)
            {
                if (cells.X < Side)
                    LeaveOut(cells.X, along);
                if (cells.Y < Side)
                    LeaveOut(along, cells.Y);
            }
        }

        void Flag(int x, int y, int at)
        {
            if (Samples.IsHole(x, y))
            {
                LeaveOut(x, y);
                return;
            }
            for (int corner = 0; corner < 4; corner++)
                Tile[at + (corner & 1) + (corner >> 1) * (Side + 1)] &= ~Bare;
            if (Samples.IsRising(x, y) != ((x + y & 1) == 0))
            {
                Tile[at] |= Flipped;
                irregular.Add(new Int2(x, y).Over(Leaf));
            }
        }

        // Makes every node over a cell with no ground give way to its children.
        void LeaveOut(int x, int y)
        {
            irregular.Add(new Int2(x, y).Over(Leaf));
            for (int size = Side; size > Leaf; size /= 2)
                errors[Number(size, x, y)] = float.PositiveInfinity;
        }
    }
}
