using System;
using System.Numerics;
using System.Runtime.CompilerServices;

namespace CurvedWorld
{
    /// <summary>
    /// Where a zone's cells and chunks lie in logic space. A grid position is (column, row) in cells, with
    /// row 0 in the south. An index names a chunk of the map. A slot counts chunks on past the seam of a
    /// loop, so several slots can have one index. Nothing here allocates.
    /// </summary>
    public sealed class Grid
    {
        /// <summary>Columns and rows of cells, and of chunks.</summary>
        public readonly Int2 Cells, ChunkCounts;
        /// <summary>Cells along a whole chunk.</summary>
        public readonly int ChunkCells;
        /// <summary>Metres along a cell.</summary>
        public readonly Vector2 Spacing;
        /// <summary>Whether opposite edges meet.</summary>
        public readonly bool WrapsX, WrapsY;
        /// <summary>Metres in one step of a stored height.</summary>
        public readonly double HeightStep;
        /// <summary>Radians from logic +x to the grid's east, anticlockwise seen from above.</summary>
        public readonly double Heading;

        // In doubles, so that the far corner of a large map is as exact as a float can hold.
        readonly double originX, originY, eastX, eastY, northX, northY;
        readonly (double X, double Y) exactSpacing;

        /// <summary>The origin and the heading are as in world.json.</summary>
        public Grid(Int2 cells, int chunkCells, (double X, double Y) spacing, (double X, double Y) origin = default,
            double heading = 0, bool wrapsX = false, bool wrapsY = false, double heightStep = 0.01)
        {
            (Cells, ChunkCells, Heading, WrapsX, WrapsY, HeightStep) = (cells, chunkCells, heading, wrapsX, wrapsY, heightStep);
            ChunkCounts = SquaresOf(chunkCells);
            Spacing = new Vector2((float)spacing.X, (float)spacing.Y);
            ((originX, originY), exactSpacing) = (origin, spacing);
            (eastX, eastY) = (Math.Cos(heading) * spacing.X, Math.Sin(heading) * spacing.X);
            (northX, northY) = (-Math.Sin(heading) * spacing.Y, Math.Cos(heading) * spacing.Y);
        }

        /// <summary>As in world.json.</summary>
        internal (double X, double Y) Origin => (originX, originY);

        /// <summary>The same grid, with chunks of another size.</summary>
        internal Grid InSquaresOf(int side) => new Grid(Cells, side, exactSpacing, Origin, Heading, WrapsX, WrapsY, HeightStep);

        public bool Wraps(int axis) => axis == 0 ? WrapsX : WrapsY;

        /// <summary>The columns and rows of squares, of so many cells a side, that cover the map.</summary>
        public Int2 SquaresOf(int side) => new Int2((Cells.X - 1) / side + 1, (Cells.Y - 1) / side + 1);

        /// <summary>Whether an index is on the map.</summary>
        public bool Contains(Int2 index) => new Window(default, ChunkCounts).Contains(index);

        /// <summary>The logic point at a grid position and a height in metres.</summary>
        public Vector3 ToLogic(double column, double height, double row) =>
            Axes.ToUnity(LogicX(column, row), LogicY(column, row), height);

        /// <summary>The logic offset of so many columns and rows.</summary>
        public Vector3 Offset(double columns, double rows) =>
            Axes.ToUnity(columns * eastX + rows * northX, columns * eastY + rows * northY, 0);

        /// <summary>The grid position of a logic point, which may be off the map.</summary>
        public Vector2 ToCells(Vector3 logic)
        {
            var (column, row) = ExactCells(logic);
            return new Vector2((float)column, (float)row);
        }

        /// <summary>The same as <see cref="ToCells"/>, in doubles.</summary>
        public (double Column, double Row) ExactCells(Vector3 logic)
        {
            Vector3 point = Axes.ToBlender(logic);
            double x = point.X - originX, y = point.Y - originY, area = eastX * northY - eastY * northX;
            return ((x * northY - y * northX) / area, (y * eastX - x * eastY) / area);
        }

        /// <summary>How many times round each loop a logic point is from the map.</summary>
        public Int2 LapsAt(Vector3 logic)
        {
            var (column, row) = ExactCells(logic);
            return Laps(column / Cells.X, row / Cells.Y);
        }

        /// <summary>
        /// How many times round each loop <paramref name="to"/> is from its copy nearest <paramref name="from"/>.
        /// </summary>
        public Int2 LapsBetween(Vector3 from, Vector3 to)
        {
            Vector2 laps = (ToCells(to) - ToCells(from)) / Cells;
            return Laps(laps.X + 0.5, laps.Y + 0.5);
        }

        /// <summary>The logic offset of so many times round each loop.</summary>
        public Vector3 LapShift(Int2 laps) => Offset((double)laps.X * Cells.X, (double)laps.Y * Cells.Y);

        /// <summary>The same place, brought round any loop on to the map.</summary>
        public Vector3 Wrapped(Vector3 logic) => logic - LapShift(LapsAt(logic));

        /// <summary>The whole laps that bring a logic point nearest another.</summary>
        public Vector3 ShiftTowards(Vector3 logic, Vector3 other) => LapShift(LapsBetween(logic, other));

        /// <summary>The index of the chunk under a logic point. Past the last chunk it is one that no chunk has.</summary>
        public Int2 IndexAt(Vector3 logic) => IndexOf(Int2.Floor(ToSlots(logic)));

        /// <summary>
        /// The place in chunks, whose floor is the slot. On a loop, a chunk that is cut short counts as a whole one.
        /// </summary>
        public Vector2 ToSlots(Vector3 logic)
        {
            var (column, row) = ExactCells(logic);
            return new Vector2(ToSlots(column, 0), ToSlots(row, 1));
        }

        /// <summary>The columns and rows of cells in a chunk, or in a far node of some depth.</summary>
        public Int2 Extent(Int2 index, int depth = 0)
        {
            int side = ChunkCells << depth;
            return new Int2(Math.Min(Cells.X - index.X * side, side), Math.Min(Cells.Y - index.Y * side, side));
        }

        /// <summary>The rectangle of so many slots that is best centred on a logic point.</summary>
        public Window WindowRound(Vector3 logic, Int2 size) =>
            new Window(Int2.Floor(ToSlots(logic) - (Vector2)size / 2 + new Vector2(0.5f)), size);

        /// <summary>The part of a window whose slots have chunks: all of it along a loop.</summary>
        public Window Clipped(Window window)
        {
            Int2 start = Clamped(window.Start);
            return new Window(start, Clamped(window.End) - start);
        }

        /// <summary>The chunk that a slot shows.</summary>
        public Int2 IndexOf(Int2 slot) => slot - LapsOf(slot) * ChunkCounts;

        /// <summary>How many times round each loop a slot is from the map.</summary>
        public Int2 LapsOf(Int2 slot) => Laps((double)slot.X / ChunkCounts.X, (double)slot.Y / ChunkCounts.Y);

        /// <summary>The scale and offset from a place in a chunk, in cells, to its tiles: uv = place × scale + offset.</summary>
        public (Vector2 Scale, Vector2 Offset) TileMapping(Int2 index)
        {
            Int2 extent = Extent(index);
            var parts = new Vector2((8 * extent.X - 1) / ChunkCells + 1, (8 * extent.Y - 1) / ChunkCells + 1);
            return (parts / (parts + Vector2.One) / extent, new Vector2(0.5f) / (parts + Vector2.One));
        }

        // In the files' axes.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal double LogicX(double column, double row) => originX + column * eastX + row * northX;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal double LogicY(double column, double row) => originY + column * eastY + row * northY;

        Int2 Laps(double x, double y) => new Int2(WrapsX ? (int)Math.Floor(x) : 0, WrapsY ? (int)Math.Floor(y) : 0);

        Int2 Clamped(Int2 slot) => new Int2(
            WrapsX ? slot.X : Math.Clamp(slot.X, 0, ChunkCounts.X), WrapsY ? slot.Y : Math.Clamp(slot.Y, 0, ChunkCounts.Y));

        float ToSlots(double cells, int axis)
        {
            if (!Wraps(axis))
                return (float)(cells / ChunkCells);
            double laps = Math.Floor(cells / Cells[axis]), at = (cells - laps * Cells[axis]) / ChunkCells;
            int last = ChunkCounts[axis] - 1;
            if (at > last)
                at = last + (at - last) * ChunkCells / (Cells[axis] - last * ChunkCells);
            return (float)(at + laps * ChunkCounts[axis]);
        }
    }
}
