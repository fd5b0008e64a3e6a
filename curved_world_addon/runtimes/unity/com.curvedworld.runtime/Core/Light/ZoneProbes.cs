using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A zone's light probes, with the look-up of docs/format-light.md. Any number of threads may use it.</summary>
    public sealed class ZoneProbes
    {
        const int KeptChunks = 64;
        /// <summary>Ground up to this steep is taken for one floor.</summary>
        const float Slope = 0.75f;

        readonly ZoneRecord zone;
        readonly IFileSource source;
        readonly Dictionary<Int2, ChunkRecord> nearest = new Dictionary<Int2, ChunkRecord>();
        readonly Dictionary<int, ProbeFile> files = new Dictionary<int, ProbeFile>();
        readonly Queue<int> ages = new Queue<int>();

        ZoneProbes(IFileSource source, ZoneRecord zone) => (this.source, this.zone) = (source, zone);

        /// <summary>About how many metres apart they are.</summary>
        public float Spacing => zone.Lightmaps.Probes.Spacing;

        /// <summary>Null for a zone that has none.</summary>
        public static ZoneProbes Of(IFileSource source, ZoneRecord zone) =>
            zone.Lightmaps?.Probes == null || zone.Chunks.Length == 0 ? null : new ZoneProbes(source, zone);

        /// <summary>The light at a logic point, or none at one that is not finite. It allocates only to read a chunk's file.</summary>
        public ProbeLight At(Vector3 logic)
        {
            if (!Numbers.IsFinite(logic))
                return default;
            Grid grid = zone.Grid;
            var (column, row) = grid.ExactCells(logic);
            (column, row) = (OnMap(column, 0), OnMap(row, 1));
            var cell = new Int2(Math.Min((int)column, grid.Cells.X - 1), Math.Min((int)row, grid.Cells.Y - 1));
            ChunkRecord chunk = Nearest(cell.Over(grid.ChunkCells));
            Vector2 corner = chunk.Index * grid.ChunkCells, extent = grid.Extent(chunk.Index);
            var place = new Vector2((float)(column - corner.X), (float)(row - corner.Y)) / extent;
            return Blend(Read(chunk), Vector2.Clamp(place, Vector2.Zero, Vector2.One), extent * grid.Spacing, logic.Y);
        }

        /// <summary>A chunk's probes. Call it on a thread to have them ready.</summary>
        public ProbeFile Read(ChunkRecord chunk)
        {
            lock (files)
                if (files.TryGetValue(chunk.Number, out ProbeFile known))
                    return known;
            ProbeFile file = ProbeFile.Read(source, zone, chunk);
            lock (files)
            {
                if (files.TryAdd(chunk.Number, file))
                    ages.Enqueue(chunk.Number);
                if (ages.Count > KeptChunks)
                    files.Remove(ages.Dequeue());
            }
            return file;
        }

        double OnMap(double at, int axis)
        {
            int count = zone.Grid.Cells[axis];
            return Math.Clamp(zone.Grid.Wraps(axis) ? at - Math.Floor(at / count) * count : at, 0, count);
        }

        ChunkRecord Nearest(Int2 index)
        {
            lock (nearest)
                return nearest.TryGetValue(index, out ChunkRecord chunk) ? chunk : nearest[index] = zone.ChunkAt(index) ?? Search(index);
        }

        ChunkRecord Search(Int2 index) => zone.Chunks.OrderBy(chunk => Vector2.DistanceSquared(chunk.Index, index)).First();

        ProbeLight Blend(ProbeFile file, Vector2 place, Vector2 metres, float height)
        {
            Vector2 steps = file.Counts - new Int2(1, 1), at = place * steps;
            Int2 first = Int2.Floor(Vector2.Min(at, steps - Vector2.One));
            Span<int> storeys = stackalloc int[4];
            Span<double> weights = stackalloc double[4];
            double total = 0, floor = 0;
            for (int corner = 0; corner < 4; corner++)
            {
                Int2 node = first + new Int2(corner & 1, corner >> 1);
                Vector2 away = Vector2.Abs(at - node);
                storeys[corner] = NearestStorey(file, node.Y * file.Counts.X + node.X, height, out float gap);
                double excess = Math.Max(gap - Slope * (away * metres / steps).Length(), 0);
                total += weights[corner] = (1 - away.X) * (1 - away.Y) / (1 + excess * excess * excess * excess);
                floor += weights[corner] * file.Floors[storeys[corner]];
            }
            float[] heights = zone.Lightmaps.Probes.Heights;
            float above = (float)(height - floor / total);
            int lower = above > heights[1] ? 1 : 0;
            float rise = Math.Clamp((above - heights[lower]) / (heights[lower + 1] - heights[lower]), 0, 1);
            ProbeLight light = default;
            for (int corner = 0; corner < 4; corner++)
                for (int face = 0, start = (storeys[corner] * ProbeFile.Probes + lower) * ProbeFile.Faces; face < ProbeFile.Faces; face++)
                    light[face] += Vector3.Lerp(file.Light[start + face], file.Light[start + ProbeFile.Faces + face], rise) * (float)(weights[corner] / total);
            return light;
        }

        static int NearestStorey(ProbeFile file, int stack, float height, out float gap)
        {
            int best = file.FirstStoreys[stack];
            gap = float.PositiveInfinity;
            for (int storey = best; storey < file.FirstStoreys[stack + 1]; storey++)
            {
                float outside = Math.Max(file.Floors[storey] - height, height - file.Ceilings[storey]);
                if (outside < gap)
                    (best, gap) = (storey, outside);
            }
            return best;
        }
    }
}
