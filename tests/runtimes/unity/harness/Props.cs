using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld.Harness
{
    public static class Scenery
    {
        static ZoneProps Open(string folder, string replaced = null)
        {
            var source = new FolderSource(folder);
            ZoneRecord zone = Manifest.Read(source).Zones[0];
            return new ZoneProps(source, zone, ZoneProbes.Of(source, zone), prop => prop.Name == replaced);
        }

        /// <summary>What is drawn once all is read, after the eye and the player have been at each pair of points in turn.</summary>
        public static object Draw(string folder, Vector3[][] path, string replaced = null, double? radius = null, int slots = 1, bool hurried = false)
        {
            ZoneProps props = Open(folder, replaced);
            var (warp, jobs) = (new ZoneWarp(props.Zone), new Jobs(0));
            var streamer = new PropStreamer(props, warp, jobs);
            int loaded = 0;
            streamer.Loaded += _ => loaded++;
            streamer.Unloaded += _ => loaded--;
            if (radius is double changed)
                warp.Set(props.Zone.Kernels[0].Name, "radius", changed);
            return Array.ConvertAll(path, step =>
            {
                Window window = warp.Grid.WindowRound(step[1], new Int2(slots, slots));
                while (streamer.Update(step[0], step[1], window))
                    jobs.Finish();
                if (hurried)
                    warp.Set(props.Zone.Kernels[0].Name, "radius", -radius.Value);
                long before = GC.GetAllocatedBytesForCurrentThread();
                streamer.Update(step[0], step[1] + Vector3.UnitY * 2, window);
                long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
                return new { loaded, allocated, draws = streamer.Draws.Select(Describe).ToArray() };
            });
        }

        static object Describe(PropDraw draw)
        {
            PropGroup group = draw.Group;
            var matrices = new Matrix4x4[group.Matrices.Length];
            group.Shift(draw.Offset, matrices);
            PropModel model = group.Lods.ElementAtOrDefault(draw.Lod);
            return new
            {
                name = group.Prop.Name, follow = group.Prop.Follow, lod = draw.Lod, offset = draw.Offset, page = group.Page,
                bounds = new[] { draw.Bounds.Min, draw.Bounds.Max }, matrices = Numpy.Of(matrices, -1, 4, 4), anchors = Numpy.Of(group.Anchors),
                rects = group.Rects, faces = group.Faces, places = group.Places?.Select(place => place.Name).ToArray(),
                surfaces = model?.Surfaces.Select(surface => new
                {
                    material = surface.Material,
                    vertices = Numpy.Of(surface.Mesh.Vertices[..(surface.Mesh.VertexCount * surface.Mesh.Stride)], -1, surface.Mesh.Stride),
                    triangles = Numpy.Of(Enumerable.Range(surface.Mesh.Parts[surface.Part].Start, surface.Mesh.Parts[surface.Part].Count).Select(surface.Mesh.Index).ToArray(), -1, 3),
                }).ToArray(),
            };
        }

        /// <summary>The colliders round one body at each point in turn, as Unity would place them.</summary>
        public static object Collide(string folder, Vector3[] path, float reach, string replaced = null)
        {
            ZoneProps props = Open(folder, replaced);
            var jobs = new Jobs(0);
            var near = new NearSolids(props.File, props.Zone.Grid, jobs, props.Replaced);
            var held = new List<(SolidTile Tile, Int2 Laps)>();
            var shapes = new List<PropShape>();
            int entered = 0;
            near.Entered += (tile, laps) => { held.Add((tile, laps)); shapes.AddRange(tile.Solids.Select(solid => solid.Shape)); entered++; };
            near.Left += (tile, laps) => held.Remove((tile, laps));
            return Array.ConvertAll(path, point =>
            {
                Vector3[] bodies = { point };
                entered = 0;
                near.Update(bodies, reach);
                jobs.Finish();
                long before = GC.GetAllocatedBytesForCurrentThread();
                near.Update(bodies, reach);
                long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
                var solids = held.SelectMany(copy => copy.Tile.Solids.Select(solid => new
                {
                    name = solid.Owner.Name, convex = solid.Shape.IsConvex, shape = shapes.IndexOf(solid.Shape), scale = solid.Scale,
                    triangles = Numpy.Of(solid.Shape.Indices, -1, 3),
                    points = Numpy.Of(Array.ConvertAll(solid.Shape.Positions, vertex =>
                        Vector3.Transform(vertex * solid.Scale, solid.Rotation) + solid.Position + props.Zone.Grid.LapShift(copy.Laps))),
                }));
                return new { entered, allocated, solids = solids.ToArray() };
            });
        }

        public static object Looks(string folder) => Open(folder).Looks.ToDictionary(pair => pair.Key, pair => (object)pair.Value);

        public static object Lamps(string folder) =>
            Open(folder).File.ReadMarkers().Where(marker => marker.Kind == MarkerKind.Light).Select(marker => new Lamp(marker)).ToArray();

        public static object Fields(string json)
        {
            var script = new Coin();
            PropFields.Set(script, Json.Parse(System.Text.Encoding.UTF8.GetBytes(json), "properties"), field => field.Name != "hidden", (_, numbers) => numbers);
            return script;
        }

        public class Pickup { public int worth = 1, hidden = 1, huge = 1, wrong = 1; }

        public sealed class Coin : Pickup
        {
            public float spin;
            public bool shiny;
            public string owner;
            public Follow follow;
            public float[] aim;
        }

        public static object Markers(string folder)
        {
            Marker[] all = Open(folder).File.ReadMarkers();
            (string Key, object Value)[] queries = { ("role", "spawn"), ("team", 2), ("team", "2"), ("share", 0.1f), ("team", null), ("kind", MarkerKind.Object), ("name", "Coin") };
            return queries.Select(query => all.Where(marker => marker.Matches(query.Key, query.Value)).Select(marker => marker.Name).ToArray()).ToArray();
        }

        public static object Unknown(string[] names, string[] known) => PropNames.Unknown("prefabs", names, known).ToArray();

        public static object Probe(string folder, Vector3[] points, Vector3[] normals)
        {
            ZoneProbes probes = Open(folder).Probes;
            return Numpy.Of(points.Zip(normals, (point, normal) => probes.At(point).On(normal)).ToArray());
        }

        public static object Harmonics(Vector3[] faces, Vector4 turn, Vector3 sun = default, Vector3 irradiance = default)
        {
            ProbeLight light = default;
            for (int face = 0; face < faces.Length; face++)
                light[face] = faces[face];
            var nine = new Vector3[9];
            light.Without(sun, irradiance).ToHarmonics(new Quaternion(turn.X, turn.Y, turn.Z, turn.W), nine);
            return Numpy.Of(nine);
        }
    }
}
