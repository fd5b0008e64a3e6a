using System;
using System.Collections.Generic;

namespace CurvedWorld
{
    /// <summary>A zone's fog as it is shown: blurred as fog.md says, and fading. Only tiles that have changed cost anything.</summary>
    public sealed class FogAlpha
    {
        /// <summary>Cells along the side of a rectangle in <see cref="Changed"/>, at most.</summary>
        public const int Tile = 32;
        static readonly byte[] OfState = { 255, 120, 0 };

        /// <summary>A byte for each cell, rows from the south, for a one-channel texture: 255 hidden, 120 explored, 0 visible.</summary>
        public readonly byte[] Shown;
        readonly FogCells cells;
        readonly byte[] states, target;
        readonly int blurs, tileColumns;
        readonly bool[] isFading;
        readonly Edges[] touched; // in each tile, the cells whose state is new
        readonly List<int> stale = new List<int>(), fading = new List<int>();
        readonly List<Window> changed = new List<Window>();
        readonly byte[] blurred;
        readonly int[] sums;
        float owed; // the fraction of a step of alpha that earlier frames have left

        struct Edges
        {
            public int West, South, East, North;
        }

        internal FogAlpha(FogCells cells, byte[] states, int blurs)
        {
            (this.cells, this.states, this.blurs, tileColumns) = (cells, states, blurs, (cells.Size.X - 1) / Tile + 1);
            int tiles = tileColumns * ((cells.Size.Y - 1) / Tile + 1), side = Tile + 4 * blurs;
            (Shown, target, isFading, touched) = (new byte[cells.Count], new byte[cells.Count], new bool[tiles], new Edges[tiles]);
            (blurred, sums) = (new byte[side * side], new int[side * side]);
            Array.Fill(Shown, OfState[0]);
            Array.Fill(target, OfState[0]);
        }

        /// <summary>The rectangles of cells that the last <see cref="Advance"/> changed. They do not overlap.</summary>
        public IReadOnlyList<Window> Changed => changed;

        /// <summary>The one rectangle round those.</summary>
        public Window ChangedBounds { get; private set; }

        /// <summary>
        /// Moves what is shown towards the states by a share of the way from hidden to visible, which is the
        /// frame's time over the fade's. At 1 it is there at once. True if anything changed.
        /// </summary>
        public bool Advance(float share)
        {
            foreach (int tile in stale)
            {
                Blur(touched[tile]);
                touched[tile] = default;
            }
            stale.Clear();
            changed.Clear();
            ChangedBounds = default;
            owed = fading.Count == 0 ? 0 : owed + 255 * (share < 1 ? Math.Max(share, 0) : 1);
            int step = (int)owed, kept = 0;
            owed -= step;
            for (int at = 0; at < fading.Count; at++)
                if (isFading[fading[at]] = step == 0 || Fade(fading[at], step))
                    fading[kept++] = fading[at];
            fading.RemoveRange(kept, fading.Count - kept);
            return changed.Count > 0;
        }

        /// <summary>Packs a rectangle of <see cref="Shown"/>, row by row.</summary>
        public void CopyTo(Window area, Span<byte> into)
        {
            for (int row = 0; row < area.Size.Y; row++)
                Shown.AsSpan((area.Start.Y + row) * cells.Size.X + area.Start.X, area.Size.X).CopyTo(into.Slice(row * area.Size.X));
        }

        /// <summary>The state of the cell of this number is new.</summary>
        internal void Touch(int cell)
        {
            int y = cell / cells.Size.X, x = cell - y * cells.Size.X, tile = y / Tile * tileColumns + x / Tile;
            ref Edges box = ref touched[tile];
            if (box.East == 0)
            {
                stale.Add(tile);
                (box.West, box.South) = (x, y);
            }
            (box.West, box.South) = (Math.Min(box.West, x), Math.Min(box.South, y));
            (box.East, box.North) = (Math.Max(box.East, x + 1), Math.Max(box.North, y + 1));
        }

        // A state reaches `blurs` cells, and those need as many more. Each blur spoils one more line of a cut edge.
        void Blur(Edges box)
        {
            Edges read = Grown(box, 2 * blurs), written = Grown(box, blurs);
            int width = read.East - read.West, height = read.North - read.South, columns = cells.Size.X;
            Span<int> columnAt = stackalloc int[width];
            for (int x = 0; x < width; x++)
                columnAt[x] = Numbers.Modulo(read.West + x, columns);
            for (int y = 0; y < height; y++)
                for (int x = 0, row = Numbers.Modulo(read.South + y, cells.Size.Y) * columns; x < width; x++)
                    blurred[y * width + x] = OfState[states[row + columnAt[x]]];
            for (int pass = 0; pass < blurs; pass++)
                BlurOnce(width, height);
            for (int y = written.South; y < written.North; y++)
                for (int x = written.West - read.West, row = Numbers.Modulo(y, cells.Size.Y); x < written.East - read.West; x++)
                {
                    target[row * columns + columnAt[x]] = blurred[(y - read.South) * width + x];
                    int tile = row / Tile * tileColumns + columnAt[x] / Tile;
                    if (!isFading[tile])
                        fading.Add(tile);
                    isFading[tile] = true;
                }
        }

        void BlurOnce(int width, int height)
        {
            for (int row = 0; row < width * height; row += width)
                for (int at = row, last = row + width - 1; at <= last; at++)
                    sums[at] = blurred[Math.Max(at - 1, row)] + blurred[at] + blurred[Math.Min(at + 1, last)];
            for (int y = 0; y < height; y++)
                for (int at = y * width, down = y > 0 ? width : 0, up = y < height - 1 ? width : 0; at < (y + 1) * width; at++)
                    blurred[at] = (byte)((uint)(sums[at - down] + sums[at] + sums[at + up] + 4) / 9);
        }

        Edges Grown(Edges box, int by) => new Edges
        {
            West = cells.WrapsX ? box.West - by : Math.Max(box.West - by, 0),
            South = cells.WrapsY ? box.South - by : Math.Max(box.South - by, 0),
            East = cells.WrapsX ? box.East + by : Math.Min(box.East + by, cells.Size.X),
            North = cells.WrapsY ? box.North + by : Math.Min(box.North + by, cells.Size.Y),
        };

        // Whether it has further to go.
        bool Fade(int tile, int step)
        {
            Int2 start = new Int2(tile % tileColumns, tile / tileColumns) * Tile;
            var area = new Window(start, new Int2(Math.Min(Tile, cells.Size.X - start.X), Math.Min(Tile, cells.Size.Y - start.Y)));
            int widest = 0;
            for (int y = start.Y; y < area.End.Y; y++)
                for (int at = y * cells.Size.X + start.X, end = at + area.Size.X; at < end; at++)
                    if (target[at] != Shown[at])
                    {
                        int gap = target[at] - Shown[at];
                        Shown[at] += (byte)Math.Clamp(gap, -step, step);
                        widest = Math.Max(widest, Math.Abs(gap));
                    }
            if (widest > 0)
                Report(area);
            return widest > step;
        }

        void Report(Window area)
        {
            Window all = changed.Count == 0 ? area : ChangedBounds;
            var start = new Int2(Math.Min(all.Start.X, area.Start.X), Math.Min(all.Start.Y, area.Start.Y));
            ChangedBounds = new Window(start, new Int2(Math.Max(all.End.X, area.End.X), Math.Max(all.End.Y, area.End.Y)) - start);
            changed.Add(area);
        }
    }
}
