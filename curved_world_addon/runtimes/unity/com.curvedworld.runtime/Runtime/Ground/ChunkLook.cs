using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>A chunk's materials and tiles, which serve all its LODs. It looks like the far field until the tiles have come.</summary>
    sealed class ChunkLook : IDisposable
    {
        readonly Zone zone;
        readonly ChunkRecord chunk;
        readonly Material ground;
        /// <summary>A mesh terrain's materials on the props' shader, by name. Null if the ground's shader draws it.</summary>
        readonly Dictionary<string, Material> surfaces;
        readonly Texture2D[] textures = new Texture2D[GroundTiles.Properties.Length];
        readonly List<Job> jobs;

        public ChunkLook(Zone zone, ChunkRecord chunk, MeshData first)
        {
            (this.zone, this.chunk, ground) = (zone, chunk, zone.Palette.NewMaterial(TerrainLayer.ShaderName));
            if (zone.Record.IsMesh && !(zone.Record.Paint?.Layers.Length > 0) && first.Parts.Any(part => NeedsPropShader(part.Material)))
                surfaces = new Dictionary<string, Material>();
            GroundTiles tiles = zone.Palette.Tiles;
            Int2 corner = chunk.Index * zone.Grid.ChunkCells, extent = zone.Grid.Extent(chunk.Index);
            ground.SetVector("_ChunkRect", new Vector4(corner.X, corner.Y, extent.X, extent.Y));
            ground.SetFloat("_IsMesh", zone.Record.IsMesh ? 1 : 0);
            jobs = tiles.ReadEach(chunk, zone.Level.Jobs, zone.DistanceTo(chunk), tiles.Read,
                (tile, image) => textures[tile] = image.ToTexture(tiles.IsSrgb(tile)), ShowTiles);
        }

        PropMaterials Props => zone.Layer<PropLayer>().Materials;

        /// <summary>One for each of a LOD's parts.</summary>
        public Material[] MaterialsFor(MeshData data) => Array.ConvertAll(data.Parts, part => surfaces == null ? ground : Surface(part.Material));

        /// <summary>A mesh terrain's LOD, with the attributes that its shader reads.</summary>
        public Mesh Upload(MeshData data)
        {
            var (uv, secondUv, colour) = Props.Look(data.Parts.OrderBy(part => !NeedsPropShader(part.Material)).First().Material).Attributes;
            using MeshData arranged = surfaces == null
                ? data.Arranged((colour ?? "", 4, 1), ("tile_uv", 2, 0), ("weights", 4, 0))
                : data.Arranged((colour ?? "", 4, 1), (uv, 2, 0), ("tile_uv", 2, 0), (secondUv, 2, 0));
            VertexAttribute[] roles =
            {
                VertexAttribute.Position, VertexAttribute.Normal, VertexAttribute.Color,
                VertexAttribute.TexCoord0, VertexAttribute.TexCoord1, VertexAttribute.TexCoord2,
            };
            return arranged.ToMesh(roles.Take(arranged.Attributes.Length).ToArray());
        }

        public void Dispose()
        {
            jobs.ForEach(job => job.Cancel());
            Array.ForEach(textures, Objects.Free);
            Objects.Free(ground);
            surfaces?.Values.ToList().ForEach(Objects.Free);
        }

        // For what a surface tile cannot show: the game's own material, or textures.
        bool NeedsPropShader(string name) =>
            zone.Record.Surface == null || Props.Look(name).ColourMap != null || zone.Level.map && zone.Level.map.MaterialFor(name);

        Material Surface(string name)
        {
            if (!surfaces.TryGetValue(name, out Material material))
                Light(surfaces[name] = material = Props.Named(name));
            return material;
        }

        void ShowTiles()
        {
            for (int tile = 0; tile < textures.Length; tile++)
                ground.SetTexture(GroundTiles.Properties[tile], textures[tile]);
            ground.SetFloat("_TilesPresent", zone.Palette.Tiles.Present(chunk));
            ground.SetVector("_ChunkLayers", GroundTiles.LayersOf(chunk).ToUnity());
            surfaces?.Values.ToList().ForEach(Light);
        }

        void Light(Material surface)
        {
            surface.SetFloat("_LitBy", textures[GroundTiles.Light] ? 2 : 0);
            surface.SetVector("_LightRect", new Vector4(0, 0, 1, 1));
            surface.SetTexture("_LightTile", textures[GroundTiles.Light]);
            surface.SetTexture("_ShadowTile", textures[GroundTiles.Shadow]);
            surface.SetFloat("_HasShadowTile", textures[GroundTiles.Shadow] ? 1 : 0);
        }
    }
}
