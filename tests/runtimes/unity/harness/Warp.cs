using System;
using System.Linq;
using System.Numerics;
using System.Text;
using System.Text.Json;

namespace CurvedWorld.Harness
{
    public static class Warping
    {
        static readonly Grid Loop = new Grid(new Int2(400, 400), 32, (1, 1), (-200, -200), wrapsY: true);
        static readonly Grid Open = new Grid(new Int2(400, 400), 32, (1, 1), (-200, -200));

        static ZoneWarp Read(JsonElement kernels, bool wraps = false, bool follows = false)
        {
            Json records = Json.Parse(Encoding.UTF8.GetBytes(kernels.GetRawText()), "world.json");
            return new ZoneWarp(records.ToArray(record => new KernelRecord(record)), wraps ? Loop : Open, follows);
        }

        /// <summary>`inputs` has points, directions, hints and the sizes of boxes.</summary>
        public static object Run(JsonElement kernels, Vector3[][] inputs, JsonElement[][] set = null, Vector3? follow = null,
            bool wraps = false, bool enabled = true)
        {
            ZoneWarp warp = Read(kernels, wraps, follow != null);
            warp.Enabled = enabled;
            warp.Follow(follow ?? default);
            foreach (JsonElement[] change in set ?? new JsonElement[0][])
                warp.Set(change[0].GetString(), change[1].GetString(), change[2].GetDouble());
            object Each<T>(Func<Vector3, int, T> find) where T : struct => Numpy.Of(inputs[0].Select(find).ToArray());
            Box BoxAt(Vector3 p, int i) => warp.Bounds(new Box(p, p + inputs[3][i]));
            return new
            {
                numbers = Numpy.Of(warp.Numbers.ToArray(), -1, WarpTable.Width),
                baked = warp.IsBaked,
                warp = Each((p, i) => warp.Warp(p)),
                up = Each((p, i) => warp.Up(p)),
                normal = Each((p, i) => warp.Normal(p, inputs[1][i])),
                tangent = Each((p, i) => warp.Tangent(p, inputs[1][i])),
                unwarp = Each((p, i) => warp.Unwarp(warp.Warp(p), inputs[2][i])),
                frame = Each((p, i) => warp.Frame(p)),
                low = Each((p, i) => BoxAt(p, i).Min),
                high = Each((p, i) => BoxAt(p, i).Max),
            };
        }

        public static object Play(JsonElement kernels)
        {
            ZoneWarp warp = Read(kernels, wraps: true);
            int told = 0;
            warp.Changed += () => told++;
            void Frame(float at)
            {
                var point = new Vector3(at, 1, 190);
                warp.Set("Ring", "curvature", at / 1000);
                warp.SetCentre("Dome", point);
                warp.Flush();
                warp.Flush();
                warp.Unwarp(warp.Frame(point).Translation + warp.Normal(point, Vector3.UnitY), warp.Warp(point));
                warp.Bounds(new Box(point, point + Vector3.One));
            }
            Frame(1);
            long before = GC.GetAllocatedBytesForCurrentThread();
            Frame(2);
            long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
            var (radius, centre, changed) = (warp.Get("bend_1", "radius"), warp.GetCentre("spherify_2"), warp.IsBaked);
            warp.Reset();
            var bad = new[] { ("Road", "radius", 9), ("Ring", "end", 9), ("Ring", "radius", 0), ("Ring", "curvature", double.NaN), ("Dome", "range", -1) };
            string[] refusals = bad.Select(change =>
            {
                try { warp.Set(change.Item1, change.Item2, change.Item3); }
                catch (ArgumentException refusal) { return refusal.Message; }
                return "";
            }).ToArray();
            return new { told, allocated, radius, centre, refusals, baked = new[] { changed, warp.IsBaked } };
        }

        /// <summary>The drawn position, forward and up of a thing that is turned about Y.</summary>
        public static object Place(JsonElement kernels, Vector3 at, float yaw, bool upright, Vector3? aim = null)
        {
            var placing = new Placing
            {
                Position = at, Rotation = Quaternion.CreateFromAxisAngle(Vector3.UnitY, yaw), IsUpright = upright,
                Aims = aim != null, Aim = aim ?? default,
            };
            Vector3 drawn = placing.Drawn(Read(kernels).Table, out Quaternion turn);
            return new[] { drawn, Vector3.Transform(Vector3.UnitZ, turn), Vector3.Transform(Vector3.UnitY, turn) };
        }

        public static object Lifts(float[] heights) =>
            heights.Select(height => Placing.Lift(height, 10, 10.5f)).Append(Placing.Lift(0, float.NaN, 1)).ToArray();

        public static object Cross(Vector3 body, Vector3 player) =>
            new[] { Loop.ShiftOntoMap(body), Loop.ShiftNear(body, player), Loop.ShortestWay(player, body), Open.ShiftOntoMap(body) };
    }
}
