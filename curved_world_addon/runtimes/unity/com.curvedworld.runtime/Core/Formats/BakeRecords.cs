using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>From a logic point to texture coordinates whose origin is at the bottom left, as Unity's is.</summary>
    public readonly struct UvMap
    {
        /// <summary>Each coordinate is its row's dot product with Unity's logic (x, z, 1).</summary>
        public readonly Vector3 U, V;

        internal UvMap(Json rows) => (U, V) = (rows.Sized(2)[0].Triple, rows[1].Triple);

        public Vector2 At(Vector3 logic)
        {
            var plan = new Vector3(logic.X, logic.Z, 1);
            return new Vector2(Vector3.Dot(U, plan), Vector3.Dot(V, plan));
        }
    }

    /// <summary>A terrain's material, maps and splat layers.</summary>
    public sealed class PaintRecord
    {
        /// <summary>A heightfield's material by name, or "".</summary>
        public readonly string Material;
        /// <summary>A heightfield's, with the render map first.</summary>
        public readonly (string Name, UvMap Map)[] UvMaps;
        /// <summary>A heightfield's colour attributes, with the render colour first.</summary>
        public readonly string[] Colours;
        public readonly PaintLayer[] Layers;
        /// <summary>The .splat file of each chunk whose weights are in its vertices.</summary>
        public readonly IReadOnlyDictionary<Int2, FileRecord> VertexWeights;

        internal PaintRecord(Json paint, Grid grid)
        {
            Material = paint["material"].Text;
            UvMaps = paint["uv_maps"].Members.Select(map => (map.Key, new UvMap(map.Value))).ToArray();
            Colours = paint["colours"].ToArray(name => name.Text);
            Layers = paint["layers"].ToArray(layer => new PaintLayer(layer));
            VertexWeights = ByChunk(paint["vertex_weights"], grid, entry => new FileRecord(entry));
        }

        internal static Dictionary<Int2, T> ByChunk<T>(Json list, Grid grid, System.Func<Json, T> read)
        {
            var found = new Dictionary<Int2, T>();
            foreach (Json entry in list.Items)
                found[entry["index"].IndexIn(grid)] = read(entry);
            return found;
        }
    }

    /// <summary>One kind of ground.</summary>
    public sealed class PaintLayer
    {
        public readonly string Name;
        /// <summary>Linear. It multiplies the albedo.</summary>
        public readonly Vector3 Colour;
        /// <summary>Metres along the grid's columns and rows after which its textures repeat.</summary>
        public readonly Vector2 Tiling;
        public readonly UvMap Uv;
        /// <summary>The author's PNG or JPEG files by kind: "albedo", "normal", "roughness" and "height".</summary>
        public readonly IReadOnlyDictionary<string, FileRecord> Textures;

        internal PaintLayer(Json layer)
        {
            (Name, Colour, Tiling) = (layer["name"].Text, layer["colour"].Triple, layer["tiling"].Pair);
            (Uv, Textures) = (new UvMap(layer["uv"]), ChunkRecord.Images(layer["textures"]));
        }
    }

    /// <summary>How a zone's light was baked.</summary>
    public sealed class LightmapsRecord
    {
        /// <summary>The names in the chunks' textures that hold light.</summary>
        public readonly string[] Tiles;
        /// <summary>Whether the warped shape was lit, and the suns' directions are warped.</summary>
        public readonly bool IsWarped;
        /// <summary>Whether tiles and probes leave out the suns' direct light.</summary>
        public readonly bool IsIndirect;
        /// <summary>Whether it was cut from an existing lightmap.</summary>
        public readonly bool IsFromImage;
        /// <summary>Nominal texels a metre; and metres within which ambient occlusion counts.</summary>
        public readonly float Density, OcclusionDistance;
        /// <summary>An RGBM texel's light is range × (rgb × a)^power.</summary>
        public readonly float RgbmRange, RgbmPower;
        /// <summary>Strongest first.</summary>
        public readonly SunRecord[] Suns;
        /// <summary>The props' light, or null.</summary>
        public readonly AtlasRecord Atlas;
        /// <summary>Null where there are none.</summary>
        public readonly ProbesRecord Probes;

        internal LightmapsRecord(Json light, ZoneRecord zone)
        {
            Tiles = light["tiles"].ToArray(name => name.Text);
            IsWarped = light["space"].Choice<Space>() == Space.Warped;
            IsIndirect = light["mode"].Choice<Mode>() == Mode.Indirect;
            IsFromImage = light["source"].Text == "image";
            (Density, OcclusionDistance) = (light["density"].Length, light["occlusion_distance"].Length);
            (RgbmRange, RgbmPower) = (light["rgbm"]["range"].Length, light["rgbm"]["power"].Length);
            Suns = light["suns"].ToArray(sun => new SunRecord(sun));
            Atlas = light.Optional("atlas")?.Read(record => new AtlasRecord(record, zone.Grid));
            Probes = light.Optional("probes")?.Read(record => new ProbesRecord(record, zone.Chunks.Length));
        }

        enum Space { Logic, Warped }

        enum Mode { Full, Indirect }
    }

    /// <summary>A sun of the bake.</summary>
    public sealed class SunRecord
    {
        /// <summary>The unit direction towards it; and the RGB irradiance on a surface that faces it.</summary>
        public readonly Vector3 Direction, Irradiance;
        /// <summary>Radians across its disc.</summary>
        public readonly float Angle;

        internal SunRecord(Json sun) =>
            (Direction, Irradiance, Angle) = (sun["direction"].Point, sun["irradiance"].Triple, sun["angle"].Length);
    }

    /// <summary>The lightmaps of static props.</summary>
    public sealed class AtlasRecord
    {
        public readonly FileRecord File;
        /// <summary>Texels a metre.</summary>
        public readonly float Density;
        /// <summary>By the index of each of the props' chunks that has any.</summary>
        public readonly IReadOnlyDictionary<Int2, AtlasPage[]> Pages;

        internal AtlasRecord(Json atlas, Grid grid)
        {
            (File, Density) = (new FileRecord(atlas), atlas["density"].Length);
            Pages = PaintRecord.ByChunk(atlas["chunks"], grid, chunk => chunk["pages"].ToArray(page => new AtlasPage(page)));
        }
    }

    /// <summary>One page of props' light.</summary>
    public sealed class AtlasPage
    {
        /// <summary>Columns and rows of texels.</summary>
        public readonly Int2 Size;
        /// <summary>By name, as a chunk's light tiles.</summary>
        public readonly IReadOnlyDictionary<string, FileRecord> Textures;

        internal AtlasPage(Json page) =>
            (Size, Textures) = (page["size"].Counts(1, ushort.MaxValue), ChunkRecord.Images(page["textures"]));
    }

    /// <summary>A zone's light probes.</summary>
    public sealed class ProbesRecord
    {
        /// <summary>About how many metres apart stacks are.</summary>
        public readonly float Spacing;
        /// <summary>Of a storey's three probes above its floor, rising.</summary>
        public readonly float[] Heights;
        /// <summary>For each of the zone's chunks, in order.</summary>
        public readonly FileRecord[] Chunks;

        internal ProbesRecord(Json probes, int chunks)
        {
            (Spacing, Heights) = (probes["spacing"].Length, probes["heights"].Sized(3).ToArray(height => height.Length));
            if (Heights[0] >= Heights[1] || Heights[1] >= Heights[2])
                throw probes["heights"].Not("rising");
            Chunks = probes["chunks"].Sized(chunks).ToArray(chunk => new FileRecord(chunk));
        }
    }

    /// <summary>The surface tiles and the far map.</summary>
    public sealed class SurfaceRecord
    {
        /// <summary>Their names in the chunks' textures. A normal tile's channels are in Blender's axes.</summary>
        public readonly string[] Tiles;
        /// <summary>Texels a metre.</summary>
        public readonly float Density;
        public readonly FileRecord FarMap;
        public readonly Int2 FarMapSize;
        public readonly UvMap FarMapUv;

        internal SurfaceRecord(Json surface)
        {
            Json map = surface["far_map"];
            (Tiles, Density) = (surface["tiles"].ToArray(name => name.Text), surface["density"].Length);
            (FarMap, FarMapSize, FarMapUv) = (new FileRecord(map), map["size"].Counts(1, ushort.MaxValue), new UvMap(map["uv"]));
        }
    }

    /// <summary>A zone's fog of war.</summary>
    public sealed class FogRecord
    {
        const int LargestSide = 1 << 14, MostCells = 1 << 26, MostBlurs = 16;

        /// <summary>The masks, and the alpha as an image.</summary>
        public readonly FileRecord File, Alpha;
        public readonly Int2 Cells;
        /// <summary>Metres along a cell.</summary>
        public readonly (double X, double Y) Spacing;
        /// <summary>The logic point of its south-west corner.</summary>
        public readonly Vector3 Origin;
        /// <summary>As the terrain grid's.</summary>
        public readonly double Heading;
        public readonly UvMap Uv;
        /// <summary>For each of the zone's chunks, (u, v) of its south-west corner and then of its north-east.</summary>
        public readonly Vector4[] Chunks;
        /// <summary>Whether the heights block sight.</summary>
        public readonly bool Hills;
        public readonly int Blurs;
        public readonly ViewerRecord[] Viewers;

        internal FogRecord(Json fog, int chunks)
        {
            Json grid = fog["grid"];
            (File, Alpha, Uv) = (new FileRecord(fog), new FileRecord(fog["alpha"]), new UvMap(fog["uv"]));
            (Cells, Heading) = (grid["cells"].Counts(1, LargestSide), grid["heading"].Number);
            if (Cells.X * Cells.Y > MostCells)
                throw fog.Damaged($"the fog has over {MostCells} cells");
            Spacing = (grid["spacing"].Sized(2)[0].Positive, grid["spacing"][1].Positive);
            Origin = Axes.ToUnity(new Vector3(grid["origin"].Pair, 0));
            Chunks = fog["chunks"].Sized(chunks).ToArray(corners => corners.Quad);
            (Hills, Blurs) = (fog["hills"].Flag, fog["blurs"].Within(0, MostBlurs));
            Viewers = fog["viewers"].ToArray(viewer => new ViewerRecord(viewer));
        }
    }

    public enum ViewerShape { Circle, Cone, Rectangle }

    /// <summary>What sees at the start.</summary>
    public sealed class ViewerRecord
    {
        /// <summary>In logic space, at height 0.</summary>
        public readonly Vector3 Position;
        public readonly ViewerShape Shape;
        /// <summary>In metres. 10³⁰ stands for infinity.</summary>
        public readonly double Radius, EyeHeight, Width;
        /// <summary>In radians. The heading is anticlockwise from logic +x, seen from above.</summary>
        public readonly double Heading, Angle;

        internal ViewerRecord(Json viewer)
        {
            (Position, Shape) = (Axes.ToUnity(new Vector3(viewer["position"].Pair, 0)), viewer["shape"].Choice<ViewerShape>());
            (Radius, EyeHeight, Width) = (viewer["radius"].Number, viewer["eye_height"].Number, viewer["width"].Number);
            (Heading, Angle) = (viewer["heading"].Number, viewer["angle"].Number);
        }
    }
}
