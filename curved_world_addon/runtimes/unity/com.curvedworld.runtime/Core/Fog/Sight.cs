using System;
using System.Collections.Generic;

namespace CurvedWorld
{
    /// <summary>
    /// Symmetric shadowcasting in whole numbers, with a horizon on each span of slopes for the hills:
    /// the rule of sight.md. It keeps its buffers, so use it from one thread at a time.
    /// </summary>
    sealed class Sight
    {
        const int Hole = int.MinValue;

        readonly FogCells cells;
        readonly byte[] walls;
        readonly int[] ground; // in steps; null where hills do not block
        readonly List<int> alongRay = new List<int>();
        Wedge[] wedges = new Wedge[16], following = new Wedge[16];

        /// <summary>The slopes from Low / LowRun to High / HighRun are lit, over the horizon Rise / Run.</summary>
        struct Wedge
        {
            public int Low, LowRun, High, HighRun, Run;
            public long Rise;
        }

        /// <summary>The walls may change between casts.</summary>
        public Sight(FogCells cells, byte[] walls, float[] heights)
        {
            (this.cells, this.walls) = (cells, walls);
            ground = heights == null ? null : Array.ConvertAll(heights, Steps);
        }

        public static int Steps(float height) => float.IsNaN(height) ? Hole : (int)Math.Clamp(Math.Floor(256.0 * height), -int.MaxValue, int.MaxValue);

        /// <summary>Adds the number of each cell that is seen. Some come more than once.</summary>
        public void Cast(in Gaze gaze, List<int> seen)
        {
            if (Line(gaze, 0, 0) >= 0 && Line(gaze, 1, 0) >= 0)
                seen.Add(gaze.Home.Y * cells.Size.X + gaze.Home.X);
            for (int axis = 0; axis < 2; axis++)
            {
                var (least, most) = Offsets(gaze, axis);
                if (least > most || Offsets(gaze, 1 - axis).Least > Offsets(gaze, 1 - axis).Most)
                    return;
                var whole = new Wedge { Low = -1, LowRun = 1, High = 1, HighRun = 1, Rise = -1 };
                CastQuarter(gaze, axis, 1, most, 1, whole, seen);
                CastQuarter(gaze, axis, -1, -least, 1, whole, seen);
            }
        }

        /// <summary>Whether the cell at an offset from its home is seen. Only the rays to that cell are cast.</summary>
        public bool Reaches(in Gaze gaze, Int2 offset)
        {
            if (Line(gaze, 0, offset.X) < 0 || Line(gaze, 1, offset.Y) < 0 || !gaze.Covers(offset.X, offset.Y))
                return false;
            alongRay.Clear();
            for (int axis = 0; axis < 2; axis++)
            {
                int d = Math.Abs(offset[axis]), c = offset[1 - axis];
                var rays = new Wedge { Low = Math.Max(2 * c - 1, -2 * d), LowRun = 2 * d, High = Math.Min(2 * c + 1, 2 * d), HighRun = 2 * d, Rise = -1 };
                if (d >= Math.Abs(c))
                    CastQuarter(gaze, axis, Math.Sign(offset[axis]), d, d, rays, alongRay);
            }
            return alongRay.Count > 0 || offset == default;
        }

        // The offsets along an axis that are in reach and have cells.
        (int Least, int Most) Offsets(in Gaze gaze, int axis)
        {
            int last = cells.Size[axis] - 1, home = gaze.Home[axis], reach = gaze.Reach(axis);
            return cells.Wraps(axis) ? (-Math.Min(reach, last), Math.Min(reach, last)) : (Math.Max(-reach, -home), Math.Min(reach, last - home));
        }

        // The column or row at an offset, or -1.
        int Line(in Gaze gaze, int axis, int offset) => Line(gaze.Home[axis], offset, cells.Size[axis], cells.Wraps(axis));

        static int Line(int home, int offset, int count, bool wraps)
        {
            int at = home + offset;
            if ((uint)at < (uint)count)
                return at;
            return !wraps || offset >= count || offset <= -count ? -1 : at < 0 ? at + count : at - count;
        }

        void CastQuarter(in Gaze gaze, int axis, int way, int depth, int markFrom, Wedge start, List<int> seen)
        {
            int columns = cells.Size.X, other = 1 - axis, home = gaze.Home[other], lines = cells.Size[other];
            int strideAlong = axis == 0 ? 1 : columns, strideAcross = axis == 0 ? columns : 1, count = 1;
            int feet = ground?[Math.Clamp(gaze.Home.Y, 0, cells.Size.Y - 1) * columns + Math.Clamp(gaze.Home.X, 0, columns - 1)] ?? Hole;
            bool wraps = cells.Wraps(other);
            var (least, most) = Offsets(gaze, other);
            wedges[0] = start;
            for (int d = 1; d <= depth && count > 0; d++)
            {
                // A cell shades only those that are farther along both axes, so what is past the shape or the map is skipped.
                int line = Line(gaze, axis, way * d), half = gaze.HalfWidth(axis, d), made = 0;
                int lowest = Math.Max(-half, Math.Min(least, 0)), highest = Math.Min(half, Math.Max(most, 0));
                for (int number = 0; number < count; number++)
                {
                    Wedge wedge = wedges[number];
                    int first = (int)((2L * d * (wedge.LowRun + wedge.Low) + wedge.LowRun) / (2 * wedge.LowRun)) - d;
                    int last = d - (int)((2L * d * (wedge.HighRun - wedge.High) + wedge.HighRun) / (2 * wedge.HighRun));
                    for (int c = Math.Max(first, lowest), end = Math.Min(last, highest); c <= end; c++)
                    {
                        int across = Line(home, c, lines, wraps), at = (line | across) < 0 ? -1 : line * strideAlong + across * strideAcross;
                        bool isWall = at >= 0 && walls[at] != 0, isHilly = at >= 0 && feet != Hole && ground[at] != Hole;
                        long height = isHilly ? (long)ground[at] - feet : 0;
                        bool isLit = isWall || (c != first || (long)c * wedge.LowRun >= (long)d * wedge.Low)
                            && (c != last || (long)c * wedge.HighRun <= (long)d * wedge.High);
                        if (at >= 0 && isLit && d >= markFrom && (!isHilly || height * wedge.Run >= wedge.Rise * d)
                            && (gaze.IsCircle || (axis == 0 ? gaze.Fits(way * d, c) : gaze.Fits(c, way * d))))
                            seen.Add(at);
                        if (isWall)
                            continue;

                        Wedge next = wedge;
                        if (c != first)
                            (next.Low, next.LowRun) = (2 * c - 1, 2 * d);
                        if (c != last)
                            (next.High, next.HighRun) = (2 * c + 1, 2 * d);
                        if (isHilly && (height - gaze.Eye) * wedge.Run > wedge.Rise * d)
                            (next.Rise, next.Run) = (height - gaze.Eye, d);
                        made = Append(next, made);
                    }
                }
                (wedges, following, count) = (following, wedges, made);
            }
        }

        int Append(in Wedge next, int made)
        {
            ref Wedge before = ref following[Math.Max(made - 1, 0)];
            if (made > 0 && before.High == next.Low && before.HighRun == next.LowRun && before.Rise == next.Rise && before.Run == next.Run)
            {
                (before.High, before.HighRun) = (next.High, next.HighRun);
                return made;
            }
            if (made == following.Length)
                Array.Resize(ref following, 2 * made);
            following[made] = next;
            return made + 1;
        }
    }
}
