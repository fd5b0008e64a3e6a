using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>The usual light of a zone, for what has no lightmap: a sky and a share of the baked suns, fitted to a few tiles.</summary>
    public static class SkyFit
    {
        const int Chunks = 16, Places = 12;

        /// <summary>The sky's light, and the share in W. Null if no tile has light. Any thread may call it, with a warp of its own.</summary>
        public static Vector4? Of(GroundTiles tiles, ZoneRecord zone, ZoneWarp warp)
        {
            // The golden ratio keeps the picks out of step with the rows.
            int count = zone.Chunks.Length;
            var samples = Enumerable.Range(0, Math.Min(count, Chunks))
                .Select(number => zone.Chunks[count > Chunks ? (int)(number * 0.618034 % 1 * count) : number])
                .Where(chunk => tiles.FileOf(chunk, GroundTiles.Light) != null)
                .SelectMany(chunk => Sample(tiles, chunk, zone.Lightmaps, warp)).ToList();
            if (samples.Count == 0)
                return null;
            // The sky is the median of what is left without the suns, or of all of it where they must be hidden.
            Vector3 median = samples.Select(s => s.Light.Length() > s.Sun.Length() ? s.Light - s.Sun : s.Light).OrderBy(rest => rest.Length()).ElementAt(samples.Count / 2);
            Vector3 light = samples.Aggregate(Vector3.Zero, (sum, s) => sum + s.Light) / samples.Count;
            Vector3 sun = samples.Aggregate(Vector3.Zero, (sum, s) => sum + s.Sun) / samples.Count;
            float share = Math.Clamp(Vector3.Dot(light - median, sun) / Math.Max(sun.LengthSquared(), 1e-9f), 0, 1);
            return new Vector4(Vector3.Max(light - sun * share, Vector3.Zero), share);
        }

        static IEnumerable<(Vector3 Light, Vector3 Sun)> Sample(GroundTiles tiles, ChunkRecord chunk, LightmapsRecord bake, ZoneWarp warp)
        {
            using ImageData lights = tiles.Read(chunk, GroundTiles.Light);
            using ImageData normals = tiles.FileOf(chunk, GroundTiles.Normal) == null ? null : tiles.Read(chunk, GroundTiles.Normal);
            for (int place = 0; place < Places * Places; place++)
            {
                Vector4 rgbm = Texel(lights, place), packed = normals == null ? new Vector4(0.5f, 0.5f, 1, 1) : Texel(normals, place);
                float Decoded(float channel) => bake.RgbmRange * MathF.Pow(channel * rgbm.W, bake.RgbmPower);
                Vector3 normal = Vector3.Normalize(Axes.ToUnity(packed.X - 0.5, packed.Y - 0.5, packed.Z - 0.5)), sun = Vector3.Zero;
                if (bake.IsWarped)
                    normal = warp.Normal(chunk.LogicBounds.Centre, normal);
                if (!bake.IsIndirect)
                    foreach (SunRecord baked in bake.Suns)
                        sun += baked.Irradiance / MathF.PI * Math.Max(Vector3.Dot(baked.Direction, normal), 0);
                yield return (new Vector3(Decoded(rgbm.X), Decoded(rgbm.Y), Decoded(rgbm.Z)), sun);
            }
        }

        static Vector4 Texel(ImageData image, int place)
        {
            int column = (2 * (place % Places) + 1) * image.Width / (2 * Places), row = (2 * (place / Places) + 1) * image.Height / (2 * Places);
            float At(int channel) => image.Pixels[(row * image.Width + column) * image.Channels + channel % image.Channels] / 255f;
            return new Vector4(At(0), At(1), At(2), At(3));
        }
    }
}
