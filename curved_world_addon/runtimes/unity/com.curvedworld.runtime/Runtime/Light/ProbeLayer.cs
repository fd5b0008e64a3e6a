using UnityEngine;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>A zone's light probes. Those round the player are read ahead, and others when asked for.</summary>
    public sealed class ProbeLayer : ZoneLayer
    {
        readonly ChunkWindow window;

        public ProbeLayer(Zone zone) : base(zone)
        {
            (Probes, window) = (ZoneProbes.Of(zone.Level.Source, zone.Record), new ChunkWindow(zone.Grid));
            window.Entered += index =>
            {
                if (zone.Record.ChunkAt(index) is ChunkRecord chunk)
                    zone.Level.Jobs.Submit(() => Probes.Read(chunk), _ => { });
            };
        }

        /// <summary>Null for a zone that has none.</summary>
        public ZoneProbes Probes { get; }

        /// <summary>The light at a logic point. False with no probes, or with damaged ones, which refuse the export.</summary>
        public bool TryLight(Numerics.Vector3 logic, out ProbeLight light)
        {
            light = default;
            try
            {
                light = Probes?.At(logic) ?? default;
                return Probes != null;
            }
            catch (WorldFormatException refusal)
            {
                // Not at once, since the caller may be going through the level's objects.
                Zone.Level.Jobs?.Later(() => throw refusal);
                return false;
            }
        }

        public override void Update()
        {
            if (Probes != null)
                window.MoveTo(Zone.Grid.WindowRound(Zone.Focus.ToCore(), new Int2(3, 3)));
        }
    }

    /// <summary>Where the props' shader takes its baked light from.</summary>
    enum LitBy { Guess, Probes, Tile }

    /// <summary>Gives probes to a renderer, and keeps what the game has in its property block.</summary>
    static class ProbeBlocks
    {
        static readonly int LitById = Shader.PropertyToID("_LitBy");
        static readonly int[] FaceIds = System.Array.ConvertAll(new[] { 0, 1, 2, 3, 4, 5 }, face => Shader.PropertyToID("_Probe" + face));
        static MaterialPropertyBlock shared;

        /// <summary>A copy of its block, which is good until the next call.</summary>
        public static MaterialPropertyBlock Of(Renderer renderer)
        {
            renderer.GetPropertyBlock(shared ??= new MaterialPropertyBlock());
            return shared;
        }

        public static void SetProbes(this MaterialPropertyBlock block, ProbeLight light)
        {
            block.SetFloat(LitById, (int)LitBy.Probes);
            for (int face = 0; face < FaceIds.Length; face++)
                block.SetVector(FaceIds[face], light[face].ToUnity());
        }
    }
}
