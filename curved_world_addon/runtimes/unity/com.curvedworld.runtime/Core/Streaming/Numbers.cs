using System;
using System.Numerics;

namespace CurvedWorld
{
    static class Numbers
    {
        /// <summary>Of a cell, for positions on the map's edge that were rounded on their way here.</summary>
        const double Slack = 1e-3;

        /// <summary>The remainder that is never negative.</summary>
        public static int Modulo(int value, int count) => (value % count + count) % count;

        public static bool IsFinite(Vector3 point) => float.IsFinite(point.X + point.Y + point.Z);

        public static bool IsSame(this Window a, Window b) => a.Start == b.Start && a.Size == b.Size;

        public static Box Union(Box a, Box b) => new Box(Vector3.Min(a.Min, b.Min), Vector3.Max(a.Max, b.Max));

        public static Box Grown(this Box box, float by) => new Box(box.Min - new Vector3(by), box.Max + new Vector3(by));

        /// <summary>The square of so many cells a side that holds a cell of the map.</summary>
        public static Int2 Over(this Int2 cell, int side) => new Int2(cell.X / side, cell.Y / side);

        /// <summary>The cell under a logic point, round any loop, and the place in that cell's chunk. False off the map.</summary>
        public static bool Locate(this Grid grid, Vector3 logic, out Int2 cell, out Vector2 place)
        {
            var (column, row) = grid.ExactCells(logic);
            bool isOnMap = Along(grid, 0, column, out int x, out place.X) & Along(grid, 1, row, out int y, out place.Y);
            cell = new Int2(x, y);
            return isOnMap;
        }

        static bool Along(Grid grid, int axis, double at, out int cell, out float place)
        {
            int count = grid.Cells[axis];
            if (grid.Wraps(axis))
                at -= Math.Floor(at / count) * count;
            bool isOnMap = at >= -Slack && at <= count + Slack;
            at = isOnMap ? Math.Clamp(at, 0, count) : 0;
            cell = Math.Min((int)at, count - 1);
            place = (float)(at - cell / grid.ChunkCells * grid.ChunkCells);
            return isOnMap;
        }
    }
}
