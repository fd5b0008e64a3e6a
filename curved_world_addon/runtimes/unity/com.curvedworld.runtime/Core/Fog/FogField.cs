using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    public enum FogState : byte { Hidden, Explored, Visible }

    /// <summary>One zone's fog of war. All points are logic points. Use it from one thread at a time.</summary>
    public sealed class FogField
    {
        /// <summary>The zone's name.</summary>
        public readonly string Name;
        public readonly FogCells Cells;
        /// <summary>What to draw.</summary>
        public readonly FogAlpha Alpha;

        readonly byte[] states;
        readonly int[] watchers; // how often each cell is in the views' lists
        readonly FogWalls walls;
        readonly Sight sight;
        readonly Dictionary<FogViewer, View> views = new Dictionary<FogViewer, View>();
        readonly List<FogViewer> gone = new List<FogViewer>();
        List<int> spare = new List<int>();
        int round;

        sealed class View
        {
            public Gaze Gaze;
            public List<int> Seen = new List<int>();
            public int Round;
        }

        /// <summary>
        /// Each array has a value for each cell, and it keeps <paramref name="blocked"/> as its own. Any state but 0 starts
        /// explored. Without heights, hills do not block.
        /// </summary>
        public FogField(string name, FogCells cells, byte[] startingStates, byte[] blocked, float[] heights, int blurs)
        {
            (Name, Cells, states, watchers) = (name, cells, new byte[cells.Count], new int[cells.Count]);
            (walls, sight, Alpha) = (new FogWalls(cells, blocked), new Sight(cells, blocked, heights), new FogAlpha(cells, states, blurs));
            SetExplored(startingStates);
        }

        /// <summary>A <see cref="FogState"/> for each cell, rows from the south.</summary>
        public ReadOnlySpan<byte> States => states;

        /// <summary>How many views have been cast.</summary>
        public int Casts { get; private set; }

        /// <summary>Makes the states those of these viewers and obstacles. If none has changed, it casts and allocates nothing.</summary>
        public void Update(IReadOnlyList<FogViewer> viewers, IReadOnlyList<FogObstacle> obstacles)
        {
            walls.Follow(obstacles);
            round++;
            for (int at = 0; at < viewers.Count; at++)
                if (viewers[at].Reveals && Admits(viewers[at]))
                    Follow(viewers[at]);
            walls.Changed.Clear();
            foreach (var (viewer, view) in views)
                if (view.Round != round)
                {
                    Release(view.Seen);
                    gone.Add(viewer);
                }
            foreach (FogViewer viewer in gone)
                views.Remove(viewer);
            gone.Clear();
        }

        /// <summary>Hidden off the map.</summary>
        public FogState StateAt(Vector3 logic) => Cells.NumberAt(logic) is var cell && cell >= 0 ? (FogState)states[cell] : FogState.Hidden;

        public bool IsBlocked(Vector3 logic) => Cells.NumberAt(logic) is var cell && cell >= 0 && walls.Blocked[cell] != 0;

        /// <summary>Whether a viewer, as it is now, sees a point's cell. It need not be one that is passed to <see cref="Update"/>.</summary>
        public bool Sees(FogViewer viewer, Vector3 logic)
        {
            if (!Admits(viewer) || Cells.NumberAt(logic) < 0)
                return false;
            var gaze = new Gaze(Cells, viewer);
            Int2 offset = Cells.At(logic) - gaze.Home;
            // Round a loop, it may be seen either way.
            for (int y = 0; y < (Cells.WrapsY ? 2 : 1); y++)
                for (int x = 0; x < (Cells.WrapsX ? 2 : 1); x++)
                    if (sight.Reaches(gaze, offset - new Int2(x * Math.Sign(offset.X), y * Math.Sign(offset.Y)) * Cells.Size))
                        return true;
            return false;
        }

        /// <summary>Whether a viewer of endless radius at one point would see another, the short way round a loop.</summary>
        public bool HasLineOfSight(Vector3 from, Vector3 to, double eyeHeight = 1.7)
        {
            var gaze = new Gaze(Cells, from, double.PositiveInfinity, eyeHeight);
            return Numbers.IsFinite(from) && Cells.NumberAt(to) >= 0 && sight.Reaches(gaze, Cells.Between(gaze.Home, Cells.At(to)));
        }

        /// <summary>Makes or clears fixed obstacles: one point's cell, a tight wall between two, or the convex hull of more.</summary>
        public void SetBlocked(ReadOnlySpan<Vector3> points, bool isBlocked = true) => walls.Set(points, isBlocked);

        /// <summary>Makes explored just the cells whose value is not 0. What is in sight stays visible.</summary>
        internal void SetExplored(ReadOnlySpan<byte> explored)
        {
            for (int cell = 0; cell < states.Length; cell++)
                Set(cell, watchers[cell] > 0 ? FogState.Visible : explored[cell] != 0 ? FogState.Explored : FogState.Hidden);
        }

        bool Admits(FogViewer viewer) => Numbers.IsFinite(viewer.Position) && (string.IsNullOrEmpty(viewer.Zone) || viewer.Zone == Name);

        void Follow(FogViewer viewer)
        {
            var gaze = new Gaze(Cells, viewer);
            bool isNew = !views.TryGetValue(viewer, out View view);
            if (isNew)
                views[viewer] = view = new View();
            view.Round = round;
            if (!isNew && gaze.Equals(view.Gaze) && !HasChangedWall(gaze))
                return;
            Casts++;
            spare.Clear();
            sight.Cast(gaze, spare);
            foreach (int cell in spare)
                if (watchers[cell]++ == 0)
                    Set(cell, FogState.Visible);
            Release(view.Seen);
            (view.Gaze, view.Seen, spare) = (gaze, spare, view.Seen);
        }

        bool HasChangedWall(in Gaze gaze)
        {
            foreach (int cell in walls.Changed)
            {
                Int2 offset = Cells.Between(gaze.Home, new Int2(cell % Cells.Size.X, cell / Cells.Size.X));
                if (Math.Abs(offset.X) <= gaze.Reach(0) && Math.Abs(offset.Y) <= gaze.Reach(1))
                    return true;
            }
            return false;
        }

        void Release(List<int> seen)
        {
            foreach (int cell in seen)
                if (--watchers[cell] == 0)
                    Set(cell, FogState.Explored);
        }

        void Set(int cell, FogState state)
        {
            if (states[cell] != (byte)state)
                Alpha.Touch(cell);
            states[cell] = (byte)state;
        }
    }
}
