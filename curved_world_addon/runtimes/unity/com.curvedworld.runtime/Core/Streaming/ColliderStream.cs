using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A square of the flat ground, with the export's own triangles and holes, in logic space.</summary>
    public sealed class ColliderTile
    {
        /// <summary>Its column and row among the tiles.</summary>
        public readonly Int2 Index;
        /// <summary>For whoever makes it collide.</summary>
        public object Tag;

        internal readonly List<Int2> Laps = new List<Int2>();
        internal Job Job;
        internal float Urgency;

        internal ColliderTile(Int2 index) => Index = index;

        public Vector3[] Vertices { get; internal set; }

        /// <summary>Three for each triangle, clockwise seen from outside.</summary>
        public int[] Indices { get; internal set; }

        /// <summary>The logic offset of each copy. The first is zero, and the others are its ghosts across a loop's seam.</summary>
        public Vector3[] Offsets { get; internal set; }

        internal bool HasGround => Indices?.Length > 0;
    }

    /// <summary>The flat ground that bodies stand on: small tiles round the player and the world's bodies.</summary>
    public sealed class ColliderStream
    {
        const int TileCells = 16, SpareSolids = 64;
        /// <summary>The ground this many metres round a body is never left to a thread.</summary>
        const float AtOnce = 3;

        readonly ZoneStream zone;
        readonly Grid grid; // with tiles for chunks
        readonly Recent<Int2, Solid> solids;
        readonly Dictionary<Int2, ColliderTile> tiles = new Dictionary<Int2, ColliderTile>();
        readonly List<ColliderTile> unread = new List<ColliderTile>();
        readonly List<(Window Wide, Window Close)> windows = new List<(Window, Window)>();
        int bodies;
        bool hasMoved;

        internal ColliderStream(ZoneStream zone)
        {
            (this.zone, grid) = (zone, zone.Grid.InSquaresOf(Math.Min(TileCells, zone.Grid.ChunkCells)));
            solids = new Recent<Int2, Solid>(zone.World.Jobs, SpareSolids, index => new Solid(zone, index, grid));
        }

        /// <summary>A tile has triangles; has other offsets; or is gone. One that is all hole raises none of them.</summary>
        public event Action<ColliderTile> Added, Moved, Removed;

        internal void Update()
        {
            WorldStream world = zone.World;
            (bodies, hasMoved) = (0, false);
            if (world.Options.UseColliders)
            {
                Note(world.Player ?? zone.Focus);
                foreach (Vector3 body in world.Bodies)
                    Note(body);
            }
            if (hasMoved || bodies < windows.Count)
                Choose();
            for (int at = unread.Count - 1; at >= 0; at--)
                if (solids.Ask(ChunkOf(unread[at].Index), unread[at].Urgency) is Solid solid)
                {
                    Start(unread[at], solid);
                    unread.RemoveAt(at);
                }
        }

        internal float Height(Vector3 logic) => zone.Grid.Locate(logic, out Int2 cell, out Vector2 place) && zone.Record.ChunkAt(cell.Over(zone.Grid.ChunkCells)) is ChunkRecord chunk
            ? solids.Get(chunk.Index).Height(place, logic.Y)
            : float.NaN;

        void Note(Vector3 body)
        {
            // A loop's copies must not stand in the way in another zone.
            if (!Numbers.IsFinite(body) || grid.LapsAt(body) != default && zone.World.ZoneAt(body) != zone)
                return;
            Window wide = ChunkWindow.Round(grid, body, Math.Max(zone.World.Options.ColliderReach, AtOnce)), close = ChunkWindow.Round(grid, body, AtOnce);
            if (bodies == windows.Count)
                windows.Add(default);
            hasMoved |= !wide.IsSame(windows[bodies].Wide) || !close.IsSame(windows[bodies].Close);
            windows[bodies++] = (wide, close);
        }

        void Choose()
        {
            windows.RemoveRange(bodies, windows.Count - bodies);
            var kept = new HashSet<Int2>();
            foreach (ColliderTile tile in tiles.Values)
                tile.Laps.Clear();
            foreach (var (wide, close) in windows)
            {
                Want(wide, close.Start);
                kept.UnionWith(ChunkWindow.ChunksIn(grid, new Window(wide.Start - new Int2(1, 1), wide.Size + new Int2(2, 2))).Keys);
            }
            foreach (ColliderTile tile in tiles.Values.ToArray())
                if (kept.Contains(tile.Index))
                    Place(tile);
                else
                    Remove(tile);
            solids.Capacity = SpareSolids + tiles.Keys.Select(ChunkOf).Distinct().Count();
            foreach (var (_, close) in windows)
                foreach (Int2 index in ChunkWindow.ChunksIn(grid, close).Keys)
                    if (tiles.TryGetValue(index, out ColliderTile tile) && tile.Indices == null)
                    {
                        tile.Job?.Cancel();
                        unread.Remove(tile);
                        Take(tile, solids.Get(ChunkOf(index)).Cut(index));
                    }
        }

        // Each tile is where the body is, and where it will be once it has been moved back on to the map.
        void Want(Window window, Int2 middle)
        {
            Dictionary<Int2, Int2[]> found = ChunkWindow.ChunksIn(grid, window);
            Int2[] moves = found.Values.SelectMany(laps => laps).Append(default).Distinct().ToArray();
            foreach (var (index, laps) in found)
            {
                if (zone.Record.ChunkAt(ChunkOf(index)) == null)
                    continue;
                if (!tiles.TryGetValue(index, out ColliderTile tile))
                {
                    // Before all that is only drawn, and the nearest first.
                    float distance = ((Vector2)(index + laps[0] * grid.ChunkCounts - middle)).Length();
                    unread.Add(tiles[index] = tile = new ColliderTile(index) { Urgency = -1 / (1 + distance) });
                }
                foreach (Int2 lap in laps)
                    foreach (Int2 move in moves)
                        tile.Laps.Add(lap - move);
            }
        }

        void Place(ColliderTile tile)
        {
            Vector3[] offsets = tile.Laps.Prepend(default).Distinct().Select(grid.LapShift).ToArray();
            if (tile.Offsets != null && offsets.SequenceEqual(tile.Offsets))
                return;
            tile.Offsets = offsets;
            if (tile.HasGround)
                Moved?.Invoke(tile);
        }

        void Remove(ColliderTile tile)
        {
            tile.Job?.Cancel();
            tiles.Remove(tile.Index);
            unread.Remove(tile);
            if (tile.HasGround)
                Removed?.Invoke(tile);
        }

        void Start(ColliderTile tile, Solid solid) => tile.Job = zone.World.Jobs.Submit(() => solid.Cut(tile.Index), cut => Take(tile, cut), tile.Urgency);

        void Take(ColliderTile tile, (Vector3[], int[]) cut)
        {
            (tile.Vertices, tile.Indices) = cut;
            if (tile.HasGround)
                Added?.Invoke(tile);
        }

        Int2 ChunkOf(Int2 tile) => (tile * grid.ChunkCells).Over(zone.Grid.ChunkCells);
    }
}
