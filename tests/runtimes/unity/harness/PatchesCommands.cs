using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld.Harness
{
    public static class Patches
    {
        /// <summary>What the GPU has once a player has been to each place in turn.</summary>
        public static object Select(string folder, Vector3[] players, Vector3[] points, int window = 0)
        {
            using WorldStream world = Streaming.Open(folder, new StreamOptions { UsePatches = true, Window = window });
            ZoneStream zone = world.Zones[0];
            HeightTiles heights = zone.Patches.Heights;
            int[] pool = null, table = null;
            var fills = new List<int>();
            heights.Resized += () => pool = new int[heights.Layers * heights.LayerSide * heights.LayerSide];
            heights.TableChanged += () => table = heights.Table.ToArray();
            heights.Filled += (layer, corner, texels) =>
            {
                fills[^1]++;
                for (int row = 0, side = heights.TileSide; row < side; row++)
                    Array.Copy(texels, row * side, pool, (layer * heights.LayerSide + corner.Y + row) * heights.LayerSide + corner.X, side);
            };
            foreach (Vector3 player in players)
            {
                fills.Add(0);
                world.LoadNow(player, zone.Warp.Warp(player));
            }
            return new
            {
                all = Triangles(zone, block => block.All), seen = Triangles(zone, block => block.Seen), view = zone.Pvs.View?.Cell, fills,
                pool = Numpy.Of(pool, -1, heights.LayerSide, heights.LayerSide), table = Numpy.Of(table, -1, zone.Grid.ChunkCounts.X),
                drawn = Numpy.Of(Array.ConvertAll(points, zone.DrawnHeight)),
            };
        }

        /// <summary>Two updates, in each of which the eye jumps between two places.</summary>
        public static object Time(string folder, Vector3 player, Vector3[] eyes, int window = 0)
        {
            using WorldStream world = Streaming.Open(folder, new StreamOptions { UsePatches = true, Window = window });
            world.LoadNow(player, eyes[0]);
            object cost = Stage.Measure(() => Array.ForEach(eyes, eye => world.Update(player, eye)), 50);
            return new { cost, instances = world.Zones[0].Patches.Blocks.Sum(block => block.All.Sum(shape => shape.Count)) };
        }

        // For each shape, its triangles' corners as (column, metres over the ground, row).
        static object[] Triangles(ZoneStream zone, Func<PatchBlock, PatchInstances[]> pick) => Enum.GetValues<PatchShape>().Select(shape =>
        {
            var (vertices, indices) = PatchMeshes.Of(shape);
            var matrices = zone.Patches.Blocks.Select(block => pick(block)[(int)shape]).SelectMany(list => list.Matrices.Take(list.Count));
            return Numpy.Of(matrices.SelectMany(matrix => indices.Select(at => Vector3.Transform(vertices[at], matrix))).ToArray());
        }).ToArray();
    }
}
