using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Chunks that are drawn together. A window has a few blocks, so that those out of view are skipped.</summary>
    public sealed class PatchBlock
    {
        /// <summary>By <see cref="PatchShape"/>: all instances, which cast shadows.</summary>
        public readonly PatchInstances[] All = PatchInstances.ForEachShape();

        internal readonly List<Selection> Chunks = new List<Selection>();
        internal readonly PatchInstances[] Unhidden = PatchInstances.ForEachShape();
        internal Int2 Laps;
        internal Box LogicBounds, BakedBounds;

        /// <summary>Those that the PVS leaves. While it is off, this is <see cref="All"/> itself.</summary>
        public PatchInstances[] Seen { get; internal set; }

        /// <summary>As it is drawn, in world space.</summary>
        public Box Bounds { get; internal set; }

        /// <summary>Goes up when its instances change.</summary>
        public int Revision { get; internal set; }
    }

    /// <summary>
    /// The GPU terrain: the chunks that <see cref="TerrainStream"/> shows, as instanced patches. It selects again in the
    /// update in which a chunk or its neighbour changes tolerance, so the blocks always suit the eye and join each other.
    /// </summary>
    public sealed class PatchStream
    {
        /// <summary>A window is about so many blocks wide, unless they would have fewer chunks a side than the second.</summary>
        const int BlocksAcross = 2, LeastBlockSide = 6;

        public readonly HeightTiles Heights;
        readonly ZoneStream zone;
        readonly Dictionary<Int2, Selection> chunks = new Dictionary<Int2, Selection>();
        readonly Dictionary<(Int2 Square, Int2 Laps), PatchBlock> byPlace = new Dictionary<(Int2, Int2), PatchBlock>();
        readonly List<PatchBlock> blocks = new List<PatchBlock>();
        /// <summary>The far field stands at or over the terrain, so a skirt need only outreach the tolerance.</summary>
        readonly float skirt;
        int terrainRevision, warpRevision;
        Vector3 eye;
        bool keepsTolerances = true;

        internal PatchStream(ZoneStream zone)
        {
            (this.zone, Heights, skirt) = (zone, new HeightTiles(zone.Grid), 2 * zone.Record.Lods.Last().Tolerance);
            zone.Pvs.Changed += () =>
            {
                foreach (PatchBlock block in blocks)
                    Cull(block);
            };
        }

        /// <summary>What to draw in this frame.</summary>
        public IReadOnlyList<PatchBlock> Blocks => blocks;

        /// <summary>The bound in warped metres on a chunk's patches, or NaN if it is not drawn as patches.</summary>
        public float ToleranceAt(Int2 index) => SelectionAt(index)?.Tolerance ?? float.NaN;

        internal Selection SelectionAt(Int2 index) => chunks.TryGetValue(index, out Selection chunk) ? chunk : null;

        /// <summary>Whether all is within the tolerances that hold for a warped eye.</summary>
        internal bool IsSettled(Vector3 from)
        {
            if (from != eye)
                foreach (Selection chunk in chunks.Values)
                    if (chunk.Level > Lods.Allowed(zone.Record.Lods, chunk.Piece.WarpedBounds.DistanceTo(from)))
                        return false;
            return keepsTolerances;
        }

        internal void Update()
        {
            if (!zone.UsesPatches && Heights.Layers == 0)
                return;
            bool isRegrouped = terrainRevision != zone.Terrain.Revision, isRewarped = warpRevision != zone.Warp.Revision;
            if (isRegrouped)
                Regroup();
            // Under another warp, the chunks' bounds may change in any update.
            if (isRegrouped || isRewarped || eye != zone.Eye || !zone.Warp.IsBaked)
                Select(isRegrouped);
            if (isRegrouped || isRewarped)
                foreach (PatchBlock block in blocks)
                    block.Bounds = zone.Warp.IsBaked ? block.BakedBounds : zone.Warp.Bounds(block.LogicBounds.Shifted(zone.Grid.LapShift(block.Laps)));
            (terrainRevision, warpRevision) = (zone.Terrain.Revision, zone.Warp.Revision);
        }

        void Regroup()
        {
            foreach (Selection chunk in chunks.Values.Where(chunk => !chunk.Piece.IsShown || chunk.Piece.Tree != chunk.Tree).ToArray())
                chunks.Remove(chunk.Piece.Square.Index);
            foreach (Piece piece in zone.Terrain.Pieces)
                if (piece.IsShown && piece.Tree != null && !chunks.ContainsKey(piece.Square.Index))
                    chunks[piece.Square.Index] = new Selection(piece);
            Int2 size = zone.Window.Size, counts = zone.Grid.ChunkCounts;
            int expected = Math.Min(Math.Min(size.X + 2, counts.X) * Math.Min(size.Y + 2, counts.Y), zone.Record.Chunks.Length);
            Heights.Hold(chunks, zone.UsesPatches ? expected : 0);

            int side = Math.Max((int)Math.Ceiling(Math.Sqrt(Heights.Layers) * Heights.LayerSide / Heights.TileSide / BlocksAcross), LeastBlockSide);
            foreach (PatchBlock block in blocks)
                block.Chunks.Clear();
            foreach (var (index, chunk) in chunks)
                foreach (Vector3 offset in chunk.Piece.Offsets)
                    Join((index.Over(side), zone.Grid.LapsBetween(default, offset)), chunk);
            foreach (var place in byPlace.Where(pair => pair.Value.Chunks.Count == 0).ToArray())
                byPlace.Remove(place.Key);
            blocks.RemoveAll(block => block.Chunks.Count == 0);
        }

        void Join((Int2 Square, Int2 Laps) place, Selection chunk)
        {
            if (!byPlace.TryGetValue(place, out PatchBlock block))
                blocks.Add(byPlace[place] = block = new PatchBlock { Laps = place.Laps });
            ChunkRecord record = zone.Record.ChunkAt(chunk.Piece.Square.Index);
            Box logic = record.LogicBounds.Grown(skirt), baked = record.WarpedBounds.Grown(2 * skirt);
            block.LogicBounds = block.Chunks.Count == 0 ? logic : Numbers.Union(block.LogicBounds, logic);
            block.BakedBounds = block.Chunks.Count == 0 ? baked : Numbers.Union(block.BakedBounds, baked);
            block.Chunks.Add(chunk);
        }

        void Select(bool isRegrouped)
        {
            eye = zone.Eye;
            bool hasChanged = isRegrouped;
            foreach (Selection chunk in chunks.Values)
            {
                int level = Lods.Choose(zone.Record.Lods, chunk.Piece.WarpedBounds.DistanceTo(eye), chunk.Level);
                if (level != chunk.Level)
                    (chunk.Level, chunk.Tolerance, chunk.IsStale, hasChanged) = (level, zone.Record.Lods[level].Tolerance, true, true);
            }
            if (!hasChanged)
                return;
            keepsTolerances = true;
            foreach (var (index, chunk) in chunks)
            {
                for (int side = 0; side < 4; side++)
                {
                    Int2 other = zone.Grid.IndexOf(index + Selection.Sides[side]);
                    chunk.Meet(side, SelectionAt(other), zone.Record.ChunkAt(other) == null ? 0 : skirt);
                }
                chunk.IsNew = false;
                if (chunk.IsStale)
                    chunk.Select();
                keepsTolerances &= chunk.Tree.Keeps(chunk.Tolerance);
            }
            foreach (PatchBlock block in blocks)
                if (isRegrouped || block.Chunks.Exists(chunk => chunk.IsNew))
                {
                    Fill(block, block.All, null);
                    Cull(block);
                }
        }

        void Cull(PatchBlock block)
        {
            block.Seen = zone.Pvs.View == null ? block.All : Fill(block, block.Unhidden, zone.Pvs);
            block.Revision++;
        }

        PatchInstances[] Fill(PatchBlock block, PatchInstances[] into, Visibility pvs)
        {
            foreach (PatchInstances shape in into)
                shape.Count = 0;
            foreach (Selection chunk in block.Chunks)
                chunk.AppendTo(into, block.Laps * zone.Grid.Cells, pvs);
            return into;
        }
    }
}
