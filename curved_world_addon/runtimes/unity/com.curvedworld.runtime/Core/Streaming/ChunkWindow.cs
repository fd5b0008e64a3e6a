using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>The chunks in a window of slots as it moves, whether they have ground or not. Each layer of a zone keeps its own.</summary>
    public sealed class ChunkWindow
    {
        /// <summary>A chunk has come or gone; or its laps have changed, as they do when the player crosses a loop's seam.</summary>
        public event Action<Int2> Entered, Left, Moved;

        readonly Grid grid;

        public ChunkWindow(Grid grid) => this.grid = grid;

        /// <summary>The slots that it holds.</summary>
        public Window Slots { get; private set; }

        /// <summary>For each index, the laps round the loops of each copy. <see cref="Grid.LapShift"/> makes them offsets.</summary>
        public Dictionary<Int2, Int2[]> Held { get; private set; } = new Dictionary<Int2, Int2[]>();

        /// <summary>Moves it and raises the events. If it is there already, this is false and allocates nothing.</summary>
        public bool MoveTo(Window slots)
        {
            if (slots.IsSame(Slots))
                return false;
            Dictionary<Int2, Int2[]> before = Held;
            (Slots, Held) = (slots, ChunksIn(grid, slots));
            foreach (Int2 index in before.Keys)
                if (!Held.ContainsKey(index))
                    Left?.Invoke(index);
            foreach (var (index, laps) in Held)
                if (!before.TryGetValue(index, out Int2[] old))
                    Entered?.Invoke(index);
                else if (!old.SequenceEqual(laps))
                    Moved?.Invoke(index);
            return true;
        }

        /// <summary>What <see cref="Held"/> would be for any window.</summary>
        public static Dictionary<Int2, Int2[]> ChunksIn(Grid grid, Window slots)
        {
            var found = new Dictionary<Int2, Int2[]>();
            slots = grid.Clipped(slots);
            for (int row = slots.Start.Y; row < slots.End.Y; row++)
                for (int column = slots.Start.X; column < slots.End.X; column++)
                {
                    var slot = new Int2(column, row);
                    found.TryGetValue(grid.IndexOf(slot), out Int2[] laps);
                    Array.Resize(ref laps, (laps?.Length ?? 0) + 1);
                    laps[laps.Length - 1] = grid.LapsOf(slot);
                    found[grid.IndexOf(slot)] = laps;
                }
            return found;
        }

        /// <summary>The slots that a square of so many metres each way from a logic point touches.</summary>
        public static Window Round(Grid grid, Vector3 logic, float reach)
        {
            Vector3 across = grid.Offset(reach / grid.Spacing.X, reach / grid.Spacing.Y);
            Int2 first = Int2.Floor(grid.ToSlots(logic - across));
            return new Window(first, Int2.Floor(grid.ToSlots(logic + across)) - first + new Int2(1, 1));
        }
    }
}
