using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    public enum AlphaMode { Opaque, Mask, Blend }

    public enum TextureWrap { Repeat, Clamp, Mirror }

    /// <summary>How a material reads one of its textures.</summary>
    public sealed class TextureUse
    {
        const int Nearest = 9728, Clamped = 33071, Mirrored = 33648;

        /// <summary>The author's PNG or JPEG.</summary>
        public readonly FileRecord File;
        /// <summary>Each coordinate is its row's dot product with the mesh's (u, v, 1). Both origins are at the bottom left.</summary>
        public readonly Vector3 U, V;
        /// <summary>Whether it reads the material's second UV map; and whether its texels are not blended.</summary>
        public readonly bool IsSecond, IsNearest;
        public readonly TextureWrap WrapU, WrapV;

        internal TextureUse(Json use, Json document, PropsRecord record)
        {
            Json texture = document["textures"][use["index"].Within(0, int.MaxValue)];
            Json uri = document["images"][texture["source"].Within(0, int.MaxValue)]["uri"];
            string path = record.Materials.Path.Substring(0, record.Materials.Path.LastIndexOf('/') + 1) + Uri.UnescapeDataString(uri.Text);
            File = Array.Find(record.Textures, file => file.Path == path) ?? throw uri.Not("a texture that world.json lists");

            Json sampler = texture.Has("sampler") ? document["samplers"][texture["sampler"].Within(0, int.MaxValue)] : null;
            IsNearest = sampler?.Optional("magFilter")?.Int == Nearest;
            (WrapU, WrapV) = (Wrap(sampler?.Optional("wrapS")), Wrap(sampler?.Optional("wrapT")));

            Json moved = use.Optional("extensions")?.Optional("KHR_texture_transform");
            IsSecond = (moved?.Optional("texCoord") ?? use.Optional("texCoord"))?.Int > 0;
            Vector2 offset = moved?.Optional("offset")?.Pair ?? Vector2.Zero, scale = moved?.Optional("scale")?.Pair ?? Vector2.One;
            float angle = moved?.Optional("rotation")?.Float ?? 0, cos = MathF.Cos(angle), sin = MathF.Sin(angle);
            // glTF's transform, with v turned over before it and after it.
            U = new Vector3(cos * scale.X, -sin * scale.Y, offset.X + sin * scale.Y);
            V = new Vector3(sin * scale.X, cos * scale.Y, 1 - offset.Y - cos * scale.Y);
        }

        static TextureWrap Wrap(Json mode) => mode?.Int switch { Clamped => TextureWrap.Clamp, Mirrored => TextureWrap.Mirror, _ => TextureWrap.Repeat };
    }

    /// <summary>A material of materials.gltf. Colours are linear, and multiply their textures.</summary>
    public sealed class MaterialLook
    {
        /// <summary>For a face that has no material.</summary>
        public static readonly MaterialLook Plain = new MaterialLook();

        public readonly Vector4 BaseColour = new Vector4(0.8f, 0.8f, 0.8f, 1);
        public readonly Vector3 Glow;
        public readonly float Metallic, Roughness = 1, Specular = 1, NormalScale = 1, Cutoff = 0.5f;
        public readonly AlphaMode Alpha;
        public readonly bool IsDoubleSided = true, IsUnlit;
        /// <summary>Null where it has none. The metal map has roughness in green and metal in blue.</summary>
        public readonly TextureUse ColourMap, NormalMap, MetalMap, GlowMap;
        /// <summary>The mesh's attributes for its first and second UV maps, and for its colour or else null.</summary>
        public readonly (string Uv, string SecondUv, string Colour) Attributes = ("uv:", "uv:", null);

        MaterialLook() { }

        MaterialLook(Json material, Json document, PropsRecord record)
        {
            TextureUse Use(Json use) => use == null ? null : new TextureUse(use, document, record);
            Json pbr = material.Optional("pbrMetallicRoughness"), extensions = material.Optional("extensions"), extras = material.Optional("extras");
            BaseColour = pbr?.Optional("baseColorFactor")?.Quad ?? Vector4.One;
            (Metallic, Roughness) = (pbr?.Optional("metallicFactor")?.Float ?? 1, pbr?.Optional("roughnessFactor")?.Float ?? 1);
            Glow = material.Optional("emissiveFactor")?.Triple ?? Vector3.Zero;
            Glow *= extensions?.Optional("KHR_materials_emissive_strength")?.Optional("emissiveStrength")?.Float ?? 1;
            Specular = extensions?.Optional("KHR_materials_specular")?.Optional("specularFactor")?.Float ?? 1;
            NormalScale = material.Optional("normalTexture")?.Optional("scale")?.Float ?? 1;
            Cutoff = material.Optional("alphaCutoff")?.Float ?? Cutoff;
            Alpha = material.Optional("alphaMode")?.Text switch { "MASK" => AlphaMode.Mask, "BLEND" => AlphaMode.Blend, _ => AlphaMode.Opaque };
            (IsDoubleSided, IsUnlit) = (material.Optional("doubleSided")?.Flag ?? false, extensions?.Has("KHR_materials_unlit") ?? false);
            (ColourMap, MetalMap) = (Use(pbr?.Optional("baseColorTexture")), Use(pbr?.Optional("metallicRoughnessTexture")));
            (NormalMap, GlowMap) = (Use(material.Optional("normalTexture")), Use(material.Optional("emissiveTexture")));
            string[] maps = extras?.Optional("uv_maps")?.ToArray(name => name.Text) ?? Array.Empty<string>();
            string colour = extras?.Optional("colour")?.Text;
            Attributes = ("uv:" + maps.FirstOrDefault(), "uv:" + maps.Take(2).LastOrDefault(), colour == null ? null : "colour:" + colour);
        }

        /// <summary>A zone's materials by name. It may have none.</summary>
        public static Dictionary<string, MaterialLook> Read(IFileSource source, ZoneRecord zone)
        {
            var looks = new Dictionary<string, MaterialLook>();
            if (zone.Props?.Materials is FileRecord file)
            {
                Json document = Json.Parse(source.ReadAll(file, Json.MostBytes), source.Describe(file.Path));
                foreach (Json material in document["materials"].Items)
                    looks[material["name"].Text] = new MaterialLook(material, document, zone.Props);
            }
            return looks;
        }
    }
}
