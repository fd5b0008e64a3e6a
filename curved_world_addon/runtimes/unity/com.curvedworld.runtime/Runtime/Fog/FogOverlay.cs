using System;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.Rendering.RenderGraphModule;
using UnityEngine.Rendering.Universal;

namespace CurvedWorld.Unity
{
    /// <summary>Draws one zone's fog over the screen, as the last transparent mesh, so that the renderer needs no feature.</summary>
    sealed class FogOverlay : IDisposable
    {
        static readonly Bounds Everywhere = new Bounds(Vector3.zero, Vector3.one * 2e7f);

        readonly Zone zone;
        readonly Mesh cover;
        readonly DepthRequest depth = new DepthRequest();
        readonly Vector3 least, greatest, middle;
        readonly bool isFixedPlanet;

        /// <summary>It draws nothing, but makes URP copy the depth before the transparent meshes, whatever the project's settings.</summary>
        sealed class DepthRequest : ScriptableRenderPass
        {
            public DepthRequest()
            {
                renderPassEvent = RenderPassEvent.BeforeRenderingTransparents;
                ConfigureInput(ScriptableRenderPassInput.Depth);
            }

            public override void RecordRenderGraph(RenderGraph renderGraph, ContextContainer frameData) { }
        }

        public FogOverlay(Zone zone)
        {
            this.zone = zone;
            Material = Objects.Unsaved(new Material(Shader.Find("Curved World/Fog Overlay")));
            zone.Bind(Material);
            cover = Objects.Unsaved(new Mesh { vertices = new[] { new Vector3(-1, -1, 0), new Vector3(-1, 3, 0), new Vector3(3, -1, 0) } });
            (cover.triangles, cover.bounds) = (new[] { 0, 1, 2 }, Everywhere);
            ChunkRecord[] chunks = zone.Record.Chunks;
            least = new Vector3(0, 0, chunks.Select(chunk => chunk.LogicBounds.Min.Y).DefaultIfEmpty().Min());
            greatest = new Vector3(1, 1, chunks.Select(chunk => chunk.LogicBounds.Max.Y).DefaultIfEmpty().Max());
            middle = zone.Grid.ToLogic(zone.Grid.Cells.X / 2.0, 0, zone.Grid.Cells.Y / 2.0).ToUnity();
            isFixedPlanet = !zone.Warp.IsFollowing && zone.Record.Kernels.Any(kernel => kernel.Kind == "spherify" && kernel.Fields.Optional("range") == null);
        }

        public Material Material { get; }

        /// <summary>It covers the zone's ground and <paramref name="margin"/> metres all round it.</summary>
        public void Draw(Camera camera, int layer, Color colour, float margin)
        {
            UniversalAdditionalCameraData data = camera.GetUniversalAdditionalCameraData();
            if (data.renderType != CameraRenderType.Base || data.scriptableRenderer == null)
                return;
            data.scriptableRenderer.EnqueuePass(depth);
            FogRecord fog = zone.Record.Fog;
            var spare = new Vector3(margin / (float)(fog.Spacing.X * fog.Cells.X), margin / (float)(fog.Spacing.Y * fog.Cells.Y), margin);
            Material.SetVector("_FogColour", colour.linear);
            Material.SetVector("_FogLeast", least - spare);
            Material.SetVector("_FogGreatest", greatest + spare);
            // The turn nearest the player could run on past a planet's far pole, where nothing is drawn.
            Material.SetVector("_FirstGuess", isFixedPlanet ? middle : zone.Focus);
            Material.SetVector("_SecondGuess", middle);
            Graphics.RenderMesh(new RenderParams(Material) { camera = camera, layer = layer, worldBounds = Everywhere }, cover, 0, Matrix4x4.identity);
        }

        public void Dispose()
        {
            Objects.Free(Material);
            Objects.Free(cover);
        }
    }
}
