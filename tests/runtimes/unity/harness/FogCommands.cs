using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld.Harness
{
    public static class Fog
    {
        public sealed class Map
        {
            public Int2 Size;
            public double[] Cell;
            public bool[] Wraps;
            public byte[] Walls, Heights;
            public int Blurs;

            public FogField Field() => new FogField("Map", new FogCells(Size, (Cell[0], Cell[1]), default, 0, Wraps[0], Wraps[1]), new byte[Walls.Length],
                Walls.ToArray(), Heights?.Chunk(4).Select(bytes => BitConverter.ToSingle(bytes)).ToArray(), Blurs);

            public Vector3[] Middles() => Enumerable.Range(0, Walls.Length)
                .Select(at => Axes.ToUnity((at % Size.X + 0.5) * Cell[0], (at / Size.X + 0.5) * Cell[1], 0)).ToArray();
        }

        public sealed class Step
        {
            public FogViewer[] Viewers;
            public FogObstacle[] Obstacles = { };
            public Vector3[] Wall;
            public float Fade = 1;
        }

        /// <summary>The fog after each step. The texture is given only the changed rectangles.</summary>
        public static object Play(Map map, Step[] steps)
        {
            FogField field = map.Field();
            var (texture, viewers, middles) = (field.Alpha.Shown.ToArray(), new List<FogViewer>(), map.Middles());
            return steps.Select(step =>
            {
                while (viewers.Count < step.Viewers.Length)
                    viewers.Add(new FogViewer());
                foreach (var member in typeof(FogViewer).GetFields())
                    for (int at = 0; at < step.Viewers.Length; at++)
                        member.SetValue(viewers[at], member.GetValue(step.Viewers[at]));
                field.SetBlocked(step.Wall);
                field.Update(viewers.GetRange(0, step.Viewers.Length), step.Obstacles);
                field.Alpha.Advance(step.Fade);
                foreach (Window area in field.Alpha.Changed)
                {
                    var part = new byte[area.Size.X * area.Size.Y];
                    field.Alpha.CopyTo(area, part);
                    for (int row = 0; row < area.Size.Y; row++)
                        Array.Copy(part, row * area.Size.X, texture, (area.Start.Y + row) * map.Size.X + area.Start.X, area.Size.X);
                }
                return new
                {
                    states = Rows(field.States.ToArray()), alpha = Rows(texture), casts = field.Casts, blocked = Rows(Array.ConvertAll(middles, field.IsBlocked)),
                    asked = Rows(Array.ConvertAll(middles, point => step.Viewers.Any(viewer => field.Sees(viewer, point)))),
                    lines = Rows(Array.ConvertAll(middles, point => field.HasLineOfSight(viewers[0].Position, point, viewers[0].EyeHeight))),
                };
            }).ToArray();

            object Rows<T>(T[] values) where T : struct => Numpy.Of(values, -1, map.Size.X);
        }

        /// <summary>An export's fog at the start; and, in a new game, after a save from another place is restored.</summary>
        public static object Save(string folder, Vector3 place)
        {
            using WorldStream world = Streaming.Open(folder, null, 1);
            FogOfWar fog = new FogOfWar(world), later = new FogOfWar(world, useBuiltViewers: false);
            world.LoadNow(place, place);
            FogField field = fog.FieldOf(world.Zones[0]);
            fog.Update(1);
            object start = Numpy.Of(field.States.ToArray()), alpha = Numpy.Of(field.Alpha.Shown);
            fog.Viewers[0].Position = place;
            fog.Update(1);
            byte[] saved = fog.SaveExplored(), flipped = saved.ToArray();
            flipped[^12] ^= 1;
            byte[] foreign = FogSaves.Write(new[] { new FogField("Other", field.Cells, field.States.ToArray(), new byte[field.Cells.Count], null, 0) });
            bool[] taken = Array.ConvertAll(new[] { null, saved[..^1], flipped, foreign, FogSaves.Write(new FogField[0]), saved }, later.RestoreExplored);
            return new { start, alpha, taken, before = Numpy.Of(field.States.ToArray()), after = Numpy.Of(later.FieldOf(world.Zones[0]).States.ToArray()) };
        }

        /// <summary>An update, with its blur and fade, in which every viewer steps into another cell.</summary>
        public static object Time(Map map, FogViewer[] viewers)
        {
            FogField field = map.Field();
            int frame = 0;
            return Stage.Measure(() =>
            {
                frame++;
                foreach (FogViewer viewer in viewers)
                    viewer.Position.X += (float)map.Cell[0] * (frame / 20 % 2 == 0 ? 1 : -1);
                field.Update(viewers, Array.Empty<FogObstacle>());
                field.Alpha.Advance(1 / 30f);
            }, 200);
        }
    }
}
