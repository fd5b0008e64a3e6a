using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>A zone's materials on the props' shader: those of materials.gltf, and the game's own in their place.</summary>
    public sealed class PropMaterials : IDisposable
    {
        const string ShaderName = "Curved World/Prop";

        readonly Zone zone;
        readonly ZoneProps props;
        readonly PropTextures textures;
        readonly Dictionary<(object Source, Follow, bool, bool, bool), Material> shared = new Dictionary<(object, Follow, bool, bool, bool), Material>();

        internal PropMaterials(Zone zone, ZoneProps props) => (this.zone, this.props, textures) = (zone, props, new PropTextures(zone.Level));

        /// <summary>The export's material of a name, with the attributes that it reads.</summary>
        public MaterialLook Look(string name) => props?.Looks.GetValueOrDefault(name) ?? MaterialLook.Plain;

        /// <summary>A new material that bends a mesh in logic space: the map's for a name, or else the export's. The caller frees it.</summary>
        public Material Named(string name) => New(SourceOf(name), Follow.Deform);

        /// <summary>The same for a prop's instances. It is shared.</summary>
        internal Material Instanced(string name, Prop prop, bool hasAnchors) => Shared(SourceOf(name), prop.Follow, true, hasAnchors, prop.IsDecal);

        /// <summary>One of URP's materials made to bend, or a copy of any other that is bound to the warp. It is shared.</summary>
        internal Material Bent(Material own, Follow follow) => Shared(own, follow, false, false, false);

        /// <summary>Whether a shader of the game's draws the material of a name.</summary>
        internal bool IsForeign(string name) => Mapped(name) is Material own && !IsStock(own) && own.shader.name != ShaderName;

        public void Dispose()
        {
            foreach (Material material in shared.Values)
                Objects.Free(material);
            textures.Dispose();
        }

        Material Mapped(string name) => zone.Level.map ? zone.Level.map.MaterialFor(name) : null;

        object SourceOf(string name) => (object)Mapped(name) ?? Look(name);

        Material Shared(object source, Follow follow, bool isInstanced, bool hasAnchors, bool isDecal)
        {
            var key = (source, follow, isInstanced, hasAnchors, isDecal);
            if (shared.TryGetValue(key, out Material material))
                return material;
            shared[key] = material = New(source, follow);
            material.enableInstancing = isInstanced;
            material.SetFloat("_OwnAnchors", hasAnchors ? 1 : 0);
            if (isDecal)
                material.SetVector("_GroundError", props.GroundError.ToUnity());
            return material;
        }

        Material New(object source, Follow follow)
        {
            Material material = Objects.Unsaved(source is Material own ? (IsStock(own) ? FromStock(own) : new Material(own)) : FromLook((MaterialLook)source));
            material.SetFloat("_Follow", (int)follow);
            zone.Bind(material);
            return material;
        }

        Material FromLook(MaterialLook look)
        {
            var material = new Material(Shader.Find(ShaderName));
            void Map(string slot, TextureUse use, bool isSrgb, Color meanwhile)
            {
                if (use == null)
                    return;
                Vector4 Row(System.Numerics.Vector3 row) => use.IsSecond ? new Vector4(0, 0, row.X, row.Y) : new Vector4(row.X, row.Y, 0, 0);
                material.SetTexture(slot, textures.For(use, isSrgb, meanwhile));
                material.SetVector(slot + "_U", Row(use.U));
                material.SetVector(slot + "_V", Row(use.V));
                material.SetTextureOffset(slot, new Vector2(use.U.Z, use.V.Z));
            }
            Map("_BaseMap", look.ColourMap, true, new Color(0.5f, 0.5f, 0.5f, 0));
            Map("_BumpMap", look.NormalMap, false, new Color(0.5f, 0.5f, 1));
            Map("_MetallicMap", look.MetalMap, false, new Color(0, 1, 0));
            Map("_RoughnessMap", look.MetalMap, false, new Color(0, 1, 0));
            Map("_EmissionMap", look.IsUnlit ? look.ColourMap : look.GlowMap, true, new Color(0, 0, 0));
            material.SetVector("_BaseColor", look.BaseColour.ToUnity());
            material.SetVector("_EmissionColor", look.Glow.ToUnity());
            bool isBlended = look.Alpha == AlphaMode.Blend;
            SetNumbers(material, ("_Metallic", look.Metallic), ("_Roughness", look.Roughness), ("_Specular", look.Specular / 2),
                ("_BumpScale", look.NormalScale), ("_HasBumpMap", look.NormalMap == null ? 0 : 1), ("_Cutoff", look.Cutoff),
                ("_VertexColours", look.Attributes.Colour == null ? 0 : 1),
                ("_Cull", (int)(look.IsDoubleSided ? CullMode.Off : CullMode.Back)), ("_ZWrite", isBlended ? 0 : 1),
                ("_SrcBlend", (int)(isBlended ? BlendMode.SrcAlpha : BlendMode.One)), ("_DstBlend", (int)(isBlended ? BlendMode.OneMinusSrcAlpha : BlendMode.Zero)));
            if (look.IsUnlit)
                Unlight(material, look.BaseColour.ToUnity());
            if (look.Alpha == AlphaMode.Mask)
                material.EnableKeyword("_ALPHATEST_ON");
            material.renderQueue = (int)(isBlended ? RenderQueue.Transparent : look.Alpha == AlphaMode.Mask ? RenderQueue.AlphaTest : RenderQueue.Geometry);
            return material;
        }

        static bool IsStock(Material own) => own.shader.name.StartsWith("Universal Render Pipeline/", StringComparison.Ordinal) && own.HasProperty("_BaseMap");

        static Material FromStock(Material own)
        {
            var material = new Material(Shader.Find(ShaderName)) { renderQueue = own.renderQueue };
            float Number(string name, float otherwise) => own.HasProperty(name) ? own.GetFloat(name) : otherwise;
            bool Map(string slot, string from)
            {
                Texture texture = own.HasProperty(from) ? own.GetTexture(from) : null;
                material.SetTexture(slot, texture);
                material.SetTextureScale(slot, own.mainTextureScale);
                material.SetTextureOffset(slot, own.mainTextureOffset);
                return texture;
            }
            Map("_BaseMap", "_BaseMap");
            material.SetVector("_BaseColor", own.color.linear);
            // An HDR colour is linear already.
            if (own.IsKeywordEnabled("_EMISSION"))
                material.SetVector("_EmissionColor", own.GetColor("_EmissionColor"));
            bool isUnlit = own.shader.name.EndsWith("Unlit", StringComparison.Ordinal);
            Map("_EmissionMap", isUnlit ? "_BaseMap" : "_EmissionMap");
            material.SetVector("_MetallicChannel", new Vector4(1, 0, 0, 0));
            // URP premultiplies in its own shader, and this one does not.
            bool premultiplies = own.IsKeywordEnabled("_ALPHAPREMULTIPLY_ON");
            SetNumbers(material, ("_Metallic", Map("_MetallicMap", "_MetallicGlossMap") ? 1 : Number("_Metallic", 0)), ("_Roughness", 1 - Number("_Smoothness", 0)),
                ("_Cutoff", Number("_Cutoff", 0.5f)), ("_Cull", Number("_Cull", (int)CullMode.Back)), ("_ZWrite", Number("_ZWrite", 1)),
                ("_SrcBlend", premultiplies ? (int)BlendMode.SrcAlpha : Number("_SrcBlend", 1)), ("_DstBlend", Number("_DstBlend", 0)));
            if (isUnlit)
                Unlight(material, own.color.linear);
            if (own.IsKeywordEnabled("_ALPHATEST_ON"))
                material.EnableKeyword("_ALPHATEST_ON");
            return material;
        }

        /// <summary>An unlit surface is a black one that glows with its colour.</summary>
        static void Unlight(Material material, Vector4 colour)
        {
            material.SetVector("_BaseColor", new Vector4(0, 0, 0, colour.w));
            material.SetVector("_EmissionColor", colour);
            SetNumbers(material, ("_Metallic", 0), ("_Specular", 0));
        }

        static void SetNumbers(Material material, params (string Name, float Value)[] numbers)
        {
            foreach (var (name, value) in numbers)
                material.SetFloat(name, value);
        }
    }
}
