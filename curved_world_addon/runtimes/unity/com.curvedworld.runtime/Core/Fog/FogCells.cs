using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A zone's fog grid. A cell is (column, row), with row 0 in the south, and may lie off the map.</summary>
    public sealed class FogCells
    {
        const double Farthest = 1e9;

        public readonly Int2 Size;
        public readonly bool WrapsX, WrapsY;
        /// <summary>A cell's sides in metres, and the grid's heading in radians.</summary>
        public readonly double SpacingX, SpacingY, Heading;
        readonly double originX, originY, cos, sin;

        /// <summary>The origin and the heading are as in world.json.</summary>
        public FogCells(Int2 size, (double X, double Y) spacing, (double X, double Y) origin, double heading, bool wrapsX, bool wrapsY)
        {
            (Size, (SpacingX, SpacingY), (originX, originY), WrapsX, WrapsY) = (size, spacing, origin, wrapsX, wrapsY);
            (Heading, cos, sin) = (heading, Math.Cos(heading), Math.Sin(heading));
        }

        public int Count => Size.X * Size.Y;

        public bool Wraps(int axis) => axis == 0 ? WrapsX : WrapsY;

        /// <summary>The cell of a finite logic point, brought round any loop on to the map.</summary>
        public Int2 At(Vector3 logic)
        {
            var (column, row) = Place(logic);
            return Wrapped(new Int2((int)Math.Floor(column), (int)Math.Floor(row)));
        }

        public Int2 Wrapped(Int2 cell) =>
            new Int2(WrapsX ? Numbers.Modulo(cell.X, Size.X) : cell.X, WrapsY ? Numbers.Modulo(cell.Y, Size.Y) : cell.Y);

        /// <summary>Row × columns + column for the cell of a logic point, or -1 off the map.</summary>
        public int NumberAt(Vector3 logic)
        {
            Int2 cell = At(logic);
            return Numbers.IsFinite(logic) && new Window(default, Size).Contains(cell) ? cell.Y * Size.X + cell.X : -1;
        }

        /// <summary>From one cell to another, the short way round any loop.</summary>
        internal Int2 Between(Int2 from, Int2 to) => Wrapped(to - from + Size.Over(2)) - Size.Over(2);

        /// <summary>Adds the numbers of the cells under the convex hull of logic points. Neighbours share edges, so they are tight.</summary>
        internal void Under(ReadOnlySpan<Vector3> points, List<int> found)
        {
            Span<(double X, double Y)> corners = points.Length <= 8 ? stackalloc (double, double)[points.Length] : new (double, double)[points.Length];
            double south = Farthest, north = -Farthest;
            for (int at = 0; at < points.Length; at++)
            {
                if (!Numbers.IsFinite(points[at]))
                    return;
                corners[at] = Place(points[at]);
                (south, north) = (Math.Min(south, corners[at].Y), Math.Max(north, corners[at].Y));
            }
            for (var (row, lastRow) = Range(south, north, 1); row <= lastRow; row++)
            {
                var (west, east) = SpanInRow(corners, row);
                for (var (column, last) = Range(west, east, 0); column <= last; column++)
                {
                    Int2 cell = Wrapped(new Int2(column, row));
                    found.Add(cell.Y * Size.X + cell.X);
                }
            }
        }

        (double, double) Place(Vector3 logic)
        {
            Vector3 point = Axes.ToBlender(logic);
            double x = point.X - originX, y = point.Y - originY;
            return (Math.Clamp((x * cos + y * sin) / SpacingX, -Farthest, Farthest), Math.Clamp((y * cos - x * sin) / SpacingY, -Farthest, Farthest));
        }

        // Those on the map, or at most once round a loop.
        (int First, int Last) Range(double from, double to, int axis)
        {
            int first = (int)Math.Floor(Wraps(axis) ? from : Math.Max(from, 0));
            return (first, Math.Min((int)Math.Floor(to), Size[axis] - 1 + (Wraps(axis) ? first : 0)));
        }

        static (double, double) SpanInRow(ReadOnlySpan<(double X, double Y)> corners, int row)
        {
            double west = Farthest, east = -Farthest;
            foreach (var a in corners)
                foreach (var b in corners)
                    for (int end = 0; end < 2 && a.Y <= b.Y && a.Y <= row + 1 && b.Y >= row; end++)
                    {
                        double y = end == 0 ? Math.Max(a.Y, row) : Math.Min(b.Y, row + 1);
                        double x = a.Y == b.Y ? a.X : a.X + (b.X - a.X) * (y - a.Y) / (b.Y - a.Y);
                        (west, east) = (Math.Min(west, x), Math.Max(east, x));
                    }
            return (west, east);
        }
    }
}
