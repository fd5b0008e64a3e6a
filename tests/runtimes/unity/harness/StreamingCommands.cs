using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;

namespace CurvedWorld.Harness
{
    /// <summary>What an engine would have on screen and in its physics, were it to follow a zone's events.</summary>
    public sealed class Stage
    {
        public readonly Dictionary<Piece, int> Meshes = new Dictionary<Piece, int>();
        public readonly Dictionary<Piece, Vector3[]> Shown = new Dictionary<Piece, Vector3[]>();
        public readonly HashSet<Piece> Culled = new HashSet<Piece>();
        public readonly Dictionary<ColliderTile, Vector3[]> Tiles = new Dictionary<ColliderTile, Vector3[]>();
        public readonly HashSet<Int2> Proxies = new HashSet<Int2>();
        public int Loads;

        public Stage(ZoneStream zone)
        {
            zone.Terrain.Loaded += (piece, mesh) => (Meshes[piece], Loads) = (mesh?.IndexCount / 3 ?? -1, Loads + 1);
            zone.Terrain.Changed += piece =>
            {
                if (piece.IsShown)
                    Shown[piece] = piece.Offsets;
                _ = piece.IsCulled ? Culled.Add(piece) : Culled.Remove(piece);
            };
            zone.Terrain.Removed += piece => _ = Shown.Remove(piece) | Meshes.Remove(piece) | Culled.Remove(piece);
            zone.Colliders.Added += tile => Tiles.Add(tile, tile.Offsets);
            zone.Colliders.Moved += tile => Tiles[tile] = tile.Offsets;
            zone.Colliders.Removed += tile => Tiles.Remove(tile);
            zone.Proxies.Added += (index, _) => Proxies.Add(index);
            zone.Proxies.Removed += index => Proxies.Remove(index);
        }

        /// <summary>The least time of several runs, and what the last one allocated.</summary>
        public static object Measure(Action run, int times)
        {
            double least = double.PositiveInfinity;
            long bytes = 0;
            for (int round = 0; round < times; round++)
            {
                long before = GC.GetAllocatedBytesForCurrentThread(), started = Stopwatch.GetTimestamp();
                run();
                (least, bytes) = (Math.Min(least, Stopwatch.GetElapsedTime(started).TotalSeconds), GC.GetAllocatedBytesForCurrentThread() - before);
            }
            return new { seconds = least, bytes };
        }
    }

    public static class Streaming
    {
        public static WorldStream Open(string folder, StreamOptions options, int threads = 0) => new WorldStream(new FolderSource(folder), options, threads);

        public static object Cuts(Int2 chunks, bool[] wraps, int depth, Int2[][] windows) => windows.Select(window =>
            FarCut.Round(new Grid(chunks * 16, 16, (1, 1), wrapsX: wraps[0], wrapsY: wraps[1]), depth, new Window(window[0], window[1]))
                .Select(node => new[] { node.Depth, node.Index.X, node.Index.Y })).ToArray();

        /// <summary>Each frame's pieces, as depth, column, row, LOD, triangles and copies. The first and last frames load all.</summary>
        public static object Fly(string folder, Vector3[] players, StreamOptions options, int threads, int switchAt = -1, bool isWarped = true)
        {
            using WorldStream world = Open(folder, options, threads);
            ZoneStream zone = world.Zones[0];
            var (stage, frames) = (new Stage(zone), new List<object>());
            zone.Warp.Enabled = isWarped;
            for (int frame = 0; frame < players.Length; frame++)
            {
                options.UsePatches ^= frame == switchAt;
                if (frame == 0 || frame == players.Length - 1)
                    world.LoadNow(players[frame], zone.Warp.Warp(players[frame]));
                else
                    world.Update(players[frame], zone.Warp.Warp(players[frame]));
                frames.Add(new
                {
                    pieces = Numpy.Of(stage.Shown.Keys.SelectMany(piece => new[]
                    {
                        piece.Square.Depth, piece.Square.Index.X, piece.Square.Index.Y, piece.Level, stage.Meshes[piece], stage.Shown[piece].Length,
                    }).ToArray(), -1, 6),
                    tolerances = Numpy.Of(zone.Record.Chunks.Select(chunk => zone.Patches.ToleranceAt(chunk.Index)).ToArray()),
                    window = new[] { zone.Window.Start, zone.Window.Size },
                    loads = stage.Loads,
                });
            }
            return frames;
        }

        /// <summary>At each place: where it is drawn, and each copy of a chunk with its logic and drawn bounds.</summary>
        public static object Follow(string folder, Vector3[] players)
        {
            using WorldStream world = Open(folder, null);
            ZoneStream zone = world.Zones[0];
            var stage = new Stage(zone);
            return players.Select(player =>
            {
                world.LoadNow(player, player);
                var copies = stage.Shown.SelectMany(shown => shown.Value.Select((offset, at) =>
                    new[] { shown.Key.LogicBounds.Min + offset, shown.Key.LogicBounds.Max + offset, shown.Key.Bounds[at].Min, shown.Key.Bounds[at].Max }));
                return new { drawn = zone.Warp.Warp(player), side = zone.Side, height = zone.Height(player), copies = copies.ToArray() };
            }).ToArray();
        }

        /// <summary>One frame's colliders, with nothing read beforehand, then all of them; and heights.</summary>
        public static object Stand(string folder, Vector3 player, Vector3[] bodies, Vector3[] points, float reach)
        {
            using WorldStream world = Open(folder, new StreamOptions { ColliderReach = reach, UseWarpedCollider = true });
            ZoneStream zone = world.Zones[0];
            var stage = new Stage(zone);
            world.Bodies.AddRange(bodies);
            world.UpdateColliders(player);
            object first = Triangles(stage);
            world.LoadNow(player, zone.Warp.Warp(player));
            float[] stored = Array.ConvertAll(points, zone.Height);
            Array.ConvertAll(points, zone.DrawnHeight);
            world.LoadNow(player, zone.Warp.Warp(player));
            var found = new
            {
                first, all = Triangles(stage), stored = Numpy.Of(stored), drawn = Numpy.Of(Array.ConvertAll(points, zone.DrawnHeight)),
                levels = zone.Record.Chunks.Select(chunk => zone.Terrain.Shown(chunk.Index)?.Level).ToArray(),
                proxies = new List<int> { stage.Proxies.Count + zone.Proxies.Capsules().Count() },
            };
            zone.Warp.Enabled = false;
            world.Update(player, player);
            found.proxies.Add(stage.Proxies.Count + zone.Proxies.Capsules().Count());
            return found;
        }

        /// <summary>A frame in which nothing changes, with every query.</summary>
        public static object Rest(string folder, Vector3 player, StreamOptions options)
        {
            using WorldStream world = Open(folder, options, 1);
            var (zone, fog) = (world.Zones[0], new FogOfWar(world));
            Vector3 eye = zone.Warp.Warp(player);
            world.Bodies.Add(player + Vector3.One);
            fog.Obstacles.Add(new FogObstacle());
            world.LoadNow(player, eye);
            zone.DrawnHeight(player);
            world.LoadNow(player, eye);
            object cost = Stage.Measure(() =>
            {
                world.Update(player, eye);
                world.UpdateColliders(player);
                fog.Update(1);
                _ = (zone.Height(player), zone.DrawnHeight(player), fog.StateAt(player), fog.HasLineOfSight(player, player + Vector3.One * 5));
            }, 4);
            return new { cost, off = zone.Pvs.OffBecause };
        }

        public static object Failures(string folder, int threads)
        {
            using WorldStream world = Open(folder, null, threads);
            var messages = new List<string>();
            world.Failed += messages.Add;
            for (int times = 0; times < 2; times++)
                world.LoadNow(Vector3.One, Vector3.One);
            return new { messages, world.Error, world.Jobs.IsIdle };
        }

        public static object ZonesAt(string folder, Vector3[] points)
        {
            using WorldStream world = Open(folder, null);
            world.LoadNow(points[0], points[0]);
            return new
            {
                names = points.Select(point => world.ZoneAt(point).Record.Name).ToArray(),
                shown = world.Zones.Select(zone => zone.Terrain.Pieces.Count(piece => piece.IsShown)).ToArray(),
            };
        }

        /// <summary>The order in which jobs arrive, after a poll with no time and then in all. Negative ones are cancelled.</summary>
        public static object Order(float[] urgencies, int threads)
        {
            var (jobs, arrived) = (new Jobs(threads), new List<float>());
            foreach (float urgency in urgencies)
            {
                Job job = jobs.Submit(() => urgency, arrived.Add, urgency);
                if (urgency < 0)
                    job.Cancel();
            }
            jobs.Poll(0);
            int first = arrived.Count;
            jobs.Finish();
            return new { first, arrived };
        }

        static object Triangles(Stage stage) => Numpy.Of(
            stage.Tiles.SelectMany(tile => tile.Value.SelectMany(offset => tile.Key.Indices.Select(at => tile.Key.Vertices[at] + offset))).ToArray());
    }
}
