using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A zone's obstacles: the export's, what the game has set over them, and its boxes.</summary>
    sealed class FogWalls
    {
        /// <summary>Not 0 where sight is blocked.</summary>
        public readonly byte[] Blocked;
        /// <summary>The cells that have changed since this was last cleared.</summary>
        public readonly List<int> Changed = new List<int>();

        readonly FogCells cells;
        readonly Dictionary<FogObstacle, Placed> placed = new Dictionary<FogObstacle, Placed>();
        readonly Dictionary<int, (bool Fixed, int Closing, int Replacing)> covered = new Dictionary<int, (bool, int, int)>();
        readonly List<FogObstacle> gone = new List<FogObstacle>();
        readonly List<int> touched = new List<int>();
        int round;

        sealed class Placed
        {
            public readonly List<int> Cells = new List<int>();
            public (Matrix4x4 Place, Vector3 Size, bool IsClosed, bool Replaces) Pose;
            public int Round;
        }

        public FogWalls(FogCells cells, byte[] blocked) => (this.cells, Blocked) = (cells, blocked);

        public void Set(ReadOnlySpan<Vector3> points, bool isBlocked)
        {
            cells.Under(points, touched);
            foreach (int cell in touched)
                covered[cell] = covered.TryGetValue(cell, out var cover) ? (isBlocked, cover.Closing, cover.Replacing) : (isBlocked, 0, 0);
            Commit();
        }

        /// <summary>Takes in which boxes have come, gone, moved or opened.</summary>
        public void Follow(IReadOnlyList<FogObstacle> obstacles)
        {
            Span<Vector3> corners = stackalloc Vector3[8];
            round++;
            for (int at = 0; at < obstacles.Count; at++)
            {
                FogObstacle obstacle = obstacles[at];
                if (!placed.TryGetValue(obstacle, out Placed box))
                    placed[obstacle] = box = new Placed();
                box.Round = round;
                var pose = (obstacle.Place, obstacle.Size, obstacle.IsClosed, obstacle.ReplacesFixed);
                if (pose == box.Pose)
                    continue;
                Count(box, -1);
                box.Pose = pose;
                box.Cells.Clear();
                FogObstacle.Corners(obstacle.Place, obstacle.Size, corners);
                cells.Under(corners, box.Cells);
                Count(box, 1);
            }
            foreach (var (obstacle, box) in placed)
                if (box.Round != round)
                {
                    Count(box, -1);
                    gone.Add(obstacle);
                }
            foreach (FogObstacle obstacle in gone)
                placed.Remove(obstacle);
            gone.Clear();
            Commit();
        }

        void Count(Placed box, int times)
        {
            foreach (int cell in box.Cells)
            {
                if (!covered.TryGetValue(cell, out var cover))
                    cover.Fixed = Blocked[cell] != 0;
                covered[cell] = (cover.Fixed, cover.Closing + (box.Pose.IsClosed ? times : 0), cover.Replacing + (box.Pose.Replaces ? times : 0));
                touched.Add(cell);
            }
        }

        void Commit()
        {
            foreach (int cell in touched)
            {
                if (!covered.TryGetValue(cell, out var cover))
                    continue;
                bool isBlocked = cover.Closing > 0 || cover.Fixed && cover.Replacing == 0;
                if (isBlocked != (Blocked[cell] != 0))
                    Changed.Add(cell);
                Blocked[cell] = isBlocked ? (byte)1 : (byte)0;
                if (cover.Closing + cover.Replacing == 0)
                    covered.Remove(cell);
            }
            touched.Clear();
        }
    }
}
