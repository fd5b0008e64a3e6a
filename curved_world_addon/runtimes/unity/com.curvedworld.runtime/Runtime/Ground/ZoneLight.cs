using System;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.Rendering.Universal;

namespace CurvedWorld.Unity
{
    /// <summary>The shaders' <c>_CurvedLight</c>: a zone's baked suns and sky, the scene's sun, and how far the tiles reach.</summary>
    sealed class ZoneLight : IDisposable
    {
        const int Mode = 0, Sky = 1, SceneSun = 2, Focus = 3, Directions = 4, Lights = 8, MostSuns = 4;

        public readonly Texture2D Texture = Uploads.Table(Lights + MostSuns, 1, TextureFormat.RGBAFloat);
        readonly Vector4[] texels = new Vector4[Lights + MostSuns];
        readonly Zone zone;

        public ZoneLight(Zone zone)
        {
            this.zone = zone;
            if (!(zone.Record.Lightmaps is LightmapsRecord bake))
                return;
            int count = Math.Min(bake.Suns.Length, MostSuns);
            texels[Mode] = new Vector4(bake.IsIndirect ? 2 : 1, bake.IsWarped ? 0 : 1, count, 0);
            texels[Sky] = new Vector4(0.28f, 0.33f, 0.42f, bake.IsIndirect ? 0 : 1);
            for (int i = 0; i < count; i++)
                (texels[Directions + i], texels[Lights + i]) = (bake.Suns[i].Direction.ToUnity(), bake.Suns[i].Irradiance.ToUnity() / MathF.PI);
        }

        /// <summary>Starts to find the usual light, for what has no lightmap.</summary>
        public void Measure(GroundTiles tiles)
        {
            if (zone.Record.Lightmaps != null)
                zone.Level.Jobs.Submit(
                    () => SkyFit.Of(tiles, zone.Record, new ZoneWarp(zone.Record)), sky => texels[Sky] = sky?.ToUnity() ?? texels[Sky], float.MinValue);
        }

        /// <param name="side">The chunks along the square that is sure to have tiles.</param>
        public void Update(Int2 side)
        {
            Light sun = RenderSettings.sun;
            texels[SceneSun] = default;
            if (sun && sun.isActiveAndEnabled)
            {
                var towards = (-sun.transform.forward).ToCore();
                if (zone.Record.Lightmaps?.IsWarped == false)
                    towards = System.Numerics.Vector3.TransformNormal(towards, System.Numerics.Matrix4x4.Transpose(zone.Warp.Frame(zone.Focus.ToCore())));
                texels[SceneSun] = new Vector4(towards.X, towards.Y, towards.Z, sun.shadows == LightShadows.None ? 0 : ShadowDistance);
            }
            var cells = zone.Grid.ToCells(zone.Grid.Wrapped(zone.Focus.ToCore()));
            texels[Focus] = new Vector4(cells.X, cells.Y, Reach(0, side), Reach(1, side));
            Texture.Fill(texels);
        }

        public void Dispose() => Objects.Free(Texture);

        static float ShadowDistance => GraphicsSettings.currentRenderPipeline is UniversalRenderPipelineAsset pipeline ? pipeline.shadowDistance : 0;

        // Cells from the player to the nearest that the window's rim can be along an axis, wherever it has snapped to.
        float Reach(int axis, Int2 side)
        {
            Grid grid = zone.Grid;
            if (zone.Record.Far == null || grid.Wraps(axis) && side[axis] >= grid.ChunkCounts[axis])
                return 1e9f;
            int cutShort = grid.Wraps(axis) ? grid.ChunkCounts[axis] * grid.ChunkCells - grid.Cells[axis] : 0;
            return Math.Max((side[axis] - 1) * grid.ChunkCells / 2f - cutShort, grid.ChunkCells / 2f);
        }
    }
}
