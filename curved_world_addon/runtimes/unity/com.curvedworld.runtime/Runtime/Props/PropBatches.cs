using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using UnityEngine;
using UnityEngine.Rendering;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>The meshes of a zone's props, each kept while a chunk uses it.</summary>
    sealed class PropMeshes
    {
        static readonly VertexAttribute[] Roles =
        {
            VertexAttribute.Position, VertexAttribute.Normal, VertexAttribute.Color,
            VertexAttribute.TexCoord0, VertexAttribute.TexCoord1, VertexAttribute.TexCoord2, VertexAttribute.TexCoord3,
        };

        readonly Dictionary<MeshData, (Mesh Mesh, int Users)> held = new Dictionary<MeshData, (Mesh, int)>();

        public Mesh Take(MeshData data)
        {
            if (!held.TryGetValue(data, out var entry))
                entry.Mesh = data.ToMesh(Roles.Take(data.Attributes.Length).ToArray());
            held[data] = (entry.Mesh, entry.Users + 1);
            return entry.Mesh;
        }

        public void Return(MeshData data)
        {
            var (mesh, users) = held[data];
            held[data] = (mesh, users - 1);
            if (users == 1 && held.Remove(data))
                Objects.Free(mesh);
        }
    }

    /// <summary>What Unity holds for one chunk's props. Each part is made when it is first drawn.</summary>
    sealed class PropBatches : IDisposable
    {
        static readonly Matrix4x4[] Matrices = new Matrix4x4[PropGroup.MostInstances];

        readonly PropMaterials materials;
        readonly PropMeshes meshes;
        readonly (Texture2D Light, Texture2D Shadow)[] pages;
        readonly Dictionary<PropGroup, MaterialPropertyBlock> blocks = new Dictionary<PropGroup, MaterialPropertyBlock>();
        readonly Dictionary<(Prop, PropModel Model), (Mesh, int, Material)[]> surfaces = new Dictionary<(Prop, PropModel), (Mesh, int, Material)[]>();

        public PropBatches(PropContents contents, PropMaterials materials, PropMeshes meshes)
        {
            (this.materials, this.meshes) = (materials, meshes);
            pages = Array.ConvertAll(contents.Pages, page => (page.Light.ToTexture(false), page.Shadow?.ToTexture(false)));
        }

        /// <summary>Makes what a draw needs, so that its textures are asked for before any camera draws.</summary>
        public (MaterialPropertyBlock Block, (Mesh, int, Material)[] Surfaces) Prepare(in PropDraw draw)
        {
            var key = (draw.Group.Prop, Model: draw.Group.Lods[draw.Lod]);
            if (!blocks.TryGetValue(draw.Group, out MaterialPropertyBlock block))
                blocks[draw.Group] = block = NewBlock(draw.Group);
            if (!surfaces.TryGetValue(key, out var parts))
                surfaces[key] = parts = NewSurfaces(key.Prop, key.Model);
            return (block, parts);
        }

        /// <summary>What the camera cannot see may still shade what it can.</summary>
        public void Draw(in PropDraw draw, Camera camera, int layer, bool isHidden)
        {
            PropGroup group = draw.Group;
            bool casts = group.Prop.CastsShadows && !group.Prop.IsDecal;
            if (isHidden && !casts)
                return;
            var (block, parts) = Prepare(draw);
            group.Shift(draw.Offset, MemoryMarshal.Cast<Matrix4x4, Numerics.Matrix4x4>(Matrices.AsSpan()));
            foreach (var (mesh, part, material) in parts)
            {
                var settings = new RenderParams(material)
                {
                    camera = camera, layer = layer, matProps = block, worldBounds = draw.Bounds.ToUnity(), receiveShadows = true,
                    shadowCastingMode = !casts ? ShadowCastingMode.Off : isHidden ? ShadowCastingMode.ShadowsOnly : ShadowCastingMode.On,
                };
                Graphics.RenderMeshInstanced(settings, mesh, part, Matrices, group.Matrices.Length);
            }
        }

        public void Dispose()
        {
            foreach (var (_, model) in surfaces.Keys)
                foreach (var surface in model.Surfaces)
                    meshes.Return(surface.Mesh);
            foreach (var (light, shadow) in pages)
            {
                Objects.Free(light);
                Objects.Free(shadow);
            }
        }

        (Mesh, int, Material)[] NewSurfaces(Prop prop, PropModel model) => Array.ConvertAll(model.Surfaces, surface =>
        {
            Mesh mesh = meshes.Take(surface.Mesh);
            // Our own shader needs none, but a game's may have a normal map.
            if (materials.IsForeign(surface.Material) && !mesh.HasVertexAttribute(VertexAttribute.Tangent))
                mesh.RecalculateTangents();
            return (mesh, surface.Part, materials.Instanced(surface.Material, prop, model.HasAnchors));
        });

        MaterialPropertyBlock NewBlock(PropGroup group)
        {
            var block = new MaterialPropertyBlock();
            void Give(string name, Numerics.Vector4[] values) => block.SetVectorArray(name, Array.ConvertAll(values, value => value.ToUnity()));
            Give("_InstanceAnchor", group.Anchors);
            block.SetFloat("_LitBy", (int)(group.Rects != null ? LitBy.Tile : group.Faces != null ? LitBy.Probes : LitBy.Guess));
            for (int face = 0; face < group.Faces?.Length; face++)
                Give("_InstanceProbe" + face, group.Faces[face]);
            if (group.Rects != null)
            {
                var (light, shadow) = pages[group.Page];
                Give("_InstanceLightRect", group.Rects);
                block.SetTexture("_LightTile", light);
                block.SetFloat("_HasShadowTile", shadow ? 1 : 0);
                if (shadow)
                    block.SetTexture("_ShadowTile", shadow);
            }
            return block;
        }
    }
}
