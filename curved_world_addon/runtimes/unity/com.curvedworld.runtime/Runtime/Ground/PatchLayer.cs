using System;
using System.Linq;
using System.Runtime.InteropServices;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>The GPU terrain: three small meshes, instanced over the heights of the window.</summary>
    sealed class PatchLayer : ZoneLayer
    {
        /// <summary>The most instances that every shader and platform takes in one call.</summary>
        const int Batch = 511;

        readonly Matrix4x4[] batch = new Matrix4x4[Batch];
        readonly PatchStream patches;
        readonly Material material;
        readonly Mesh[] shapes;
        Texture2DArray heights;
        Texture2D staging, table;
        TileCache tiles;

        public PatchLayer(Zone zone) : base(zone)
        {
            (patches, material) = (zone.Stream.Patches, zone.Palette.NewMaterial("Curved World/Patches"));
            shapes = Enumerable.Range(0, PatchMeshes.Count).Select(shape => Uploads.ToMesh(PatchMeshes.Of((PatchShape)shape))).ToArray();
            Vector3 origin = zone.Grid.ToLogic(0, 0, 0).ToUnity();
            material.enableInstancing = true;
            material.SetVector("_PatchOrigin", new Vector4(origin.x, origin.y, origin.z, (float)zone.Grid.HeightStep));
            material.SetVector("_PatchEast", zone.Grid.Offset(1, 0).ToUnity());
            material.SetVector("_PatchNorth", zone.Grid.Offset(0, 1).ToUnity());
            patches.Heights.Resized += Resize;
            patches.Heights.Filled += Store;
            patches.Heights.TableChanged += () => table?.Fill(patches.Heights.Table);
        }

        public override void Update()
        {
            if (tiles != null && (!Zone.Stream.UsesPatches || tiles.Side != TileCache.SideFor(Zone)))
            {
                tiles.Dispose();
                tiles = null;
            }
            if (!Zone.Stream.UsesPatches)
                return;
            (tiles ??= new TileCache(Zone, Zone.Palette.Tiles, material)).Update();
            material.SetFloat("_PatchCloses", Zone.Warp.IsBaked ? 1 : 0);
        }

        public override void Draw(Camera camera)
        {
            var settings = new RenderParams(material) { camera = camera, layer = Zone.Root.gameObject.layer, receiveShadows = true };
            for (int i = 0; i < patches.Blocks.Count; i++)
            {
                PatchBlock block = patches.Blocks[i];
                settings.worldBounds = block.Bounds.ToUnity();
                bool isCulled = Zone.IsCulling && block.Seen != block.All;
                Submit(settings, block.All, isCulled ? ShadowCastingMode.ShadowsOnly : ShadowCastingMode.On);
                if (isCulled)
                    Submit(settings, block.Seen, ShadowCastingMode.Off);
            }
        }

        public override void Dispose()
        {
            tiles?.Dispose();
            FreeHeights();
            Array.ForEach(shapes, Objects.Free);
            Objects.Free(material);
        }

        void Submit(RenderParams settings, PatchInstances[] byShape, ShadowCastingMode shadows)
        {
            settings.shadowCastingMode = shadows;
            for (int shape = 0; shape < shapes.Length; shape++)
                for (int first = 0; first < byShape[shape].Count; first += Batch)
                {
                    int count = Math.Min(byShape[shape].Count - first, Batch);
                    MemoryMarshal.Cast<System.Numerics.Matrix4x4, Matrix4x4>(byShape[shape].Matrices.AsSpan(first, count)).CopyTo(batch);
                    Graphics.RenderMeshInstanced(settings, shapes[shape], 0, batch, count);
                }
        }

        void Resize()
        {
            FreeHeights();
            HeightTiles pool = patches.Heights;
            if (pool.Layers == 0)
                return;
            staging = Uploads.Table(pool.TileSide, pool.TileSide, TextureFormat.RGBA32);
            material.SetTexture("_PatchHeights", heights = Uploads.Pool(pool.LayerSide, pool.LayerSide, pool.Layers, TextureFormat.RGBA32, false, false));
            material.SetTexture("_PatchTiles", table = Uploads.Table(Zone.Grid.ChunkCounts.X, Zone.Grid.ChunkCounts.Y, TextureFormat.RGBA32));
        }

        void Store(int layer, Int2 corner, int[] texels)
        {
            staging.Fill(texels);
            Graphics.CopyTexture(staging, 0, 0, 0, 0, staging.width, staging.height, heights, layer, 0, corner.X, corner.Y);
        }

        void FreeHeights()
        {
            Array.ForEach(new Texture[] { heights, staging, table }, Objects.Free);
            (heights, staging, table) = (null, null, null);
        }
    }
}
