using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld.Harness
{
    public static class Pvs
    {
        /// <summary>For each warped eye and logic player: the view cell, and the bits of squares given as (side or depth, column, row).</summary>
        public static object Tour(string folder, Vector3[][] pairs, int[][] far, int[][] nodes)
        {
            using WorldStream world = Streaming.Open(folder, new StreamOptions { UseColliders = false, Window = 64 });
            ZoneStream zone = world.Zones[0];
            var (pvs, stage, counts) = (zone.Pvs, new Stage(zone), zone.Grid.ChunkCounts);
            Int2[] chunks = Enumerable.Range(0, counts.X * counts.Y).Select(at => new Int2(at % counts.X, at / counts.X)).ToArray();
            return pairs.Select(pair =>
            {
                world.LoadNow(pair[1], pair[0]);
                return new
                {
                    cell = pvs.View is var (cell, storey) ? new[] { cell.X, cell.Y, storey } : null,
                    off = pvs.OffBecause,
                    chunks = Array.ConvertAll(chunks, pvs.HidesChunk),
                    culled = Array.ConvertAll(chunks, index => stage.Culled.Contains(zone.Terrain.Shown(index))),
                    props = Array.ConvertAll(chunks, pvs.HidesProps),
                    far = Array.ConvertAll(far, node => pvs.HidesFar(node[0], new Int2(node[1], node[2]))),
                    nodes = Array.ConvertAll(nodes, node => pvs.HidesNode(node[0], new Int2(node[1], node[2]))),
                };
            }).ToArray();
        }

        /// <summary>Why it is off after each change, and after that is undone.</summary>
        public static object Switches(string folder, Vector3 player)
        {
            using WorldStream world = Streaming.Open(folder, null);
            ZoneStream zone = world.Zones[0];
            Vector3 eye = zone.Warp.Warp(player);
            world.Update(player, eye);
            var found = new Dictionary<string, string[]> { ["unread"] = new[] { zone.Pvs.OffBecause, Why() } };
            Try("flat", isOn => zone.Warp.Enabled = !isOn);
            Try("unused", isOn => world.Options.UsePvs = !isOn);
            Try("window", isOn => world.Options.Window = isOn ? 1 : 0);
            Try("high", isOn => eye = zone.Warp.Warp(player + Vector3.UnitY * (isOn ? 50 : 0)));
            return found;

            string Why()
            {
                world.LoadNow(player, eye);
                return zone.Pvs.OffBecause;
            }

            void Try(string name, Action<bool> change) => found[name] = Array.ConvertAll(new[] { true, false }, isOn =>
            {
                change(isOn);
                return Why();
            });
        }

        /// <summary>The cost of finding the record for each of two eyes, and of so many look-ups of each kind.</summary>
        public static object Time(string folder, Vector3[] players, int count)
        {
            using WorldStream world = Streaming.Open(folder, new StreamOptions { Window = 64 });
            ZoneStream zone = world.Zones[0];
            var (pvs, hidden, views) = (zone.Pvs, 0, 0);
            Vector3[] eyes = Array.ConvertAll(players, zone.Warp.Warp);
            world.LoadNow(players[0], eyes[0]);
            pvs.Changed += () => views += pvs.View == null ? 0 : 1;
            Action<Vector3> decide = pvs.Decide;
            object find = Stage.Measure(() => Array.ForEach(eyes, decide), 20);
            pvs.Decide(eyes[0]);
            object bits = Stage.Measure(() =>
            {
                for (int at = 0; at < count; at++)
                {
                    var square = new Int2(at & 3, at >> 2 & 3);
                    hidden += pvs.HidesChunk(square) | pvs.HidesProps(square) | pvs.HidesFar(0, square) | pvs.HidesNode(16, square) ? 1 : 0;
                }
            }, 20);
            return new { find, bits, hidden, views, off = pvs.OffBecause };
        }
    }
}
