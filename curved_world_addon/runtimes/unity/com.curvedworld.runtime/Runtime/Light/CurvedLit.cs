using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>
    /// Lights the renderers under it from the level's probes, so that they match the ground. Put it on a body in logic space, above
    /// the <see cref="Warpable"/> that holds the model. Their materials are left as they are.
    /// </summary>
    [DisallowMultipleComponent, DefaultExecutionOrder(CurvedLevel.Order + 1), AddComponentMenu("Curved World/Curved Lit")]
    public sealed class CurvedLit : MonoBehaviour
    {
        /// <summary>The probes are looked up again after a move of so many metres.</summary>
        const float Stride = 0.05f;
        static readonly int TurnId = Shader.PropertyToID("_Turn");
        static readonly SphericalHarmonicsL2[] Harmonics = new SphericalHarmonicsL2[1];

        [Tooltip("Needed only where several levels are open at once.")]
        public CurvedLevel level;
        [Tooltip("Where the light is taken, in metres above this object.")]
        public float height = 0.5f;
        [Tooltip("Take the baked sun out of the probes, since the scene's sun lights the model too. Turn it off in a scene with none.")]
        public bool leaveOutSun = true;

        readonly List<(Renderer Renderer, LightProbeUsage Usage)> parts = new List<(Renderer, LightProbeUsage)>();
        Zone zone;
        Vector3 litAt;
        int revision;

        /// <summary>Call it after adding renderers, or changing a field.</summary>
        public void Refresh()
        {
            foreach (var (renderer, usage) in parts)
                if (renderer)
                    renderer.lightProbeUsage = usage;
            parts.Clear();
            zone = null;
        }

        void OnDisable() => Refresh();

        void LateUpdate()
        {
            Vector3 logic = transform.position + Vector3.up * height;
            CurvedLevel found = level ? level : CurvedLevel.Active.Count > 0 ? CurvedLevel.Active[0] : null;
            Zone now = found ? found.ZoneAt(logic) : null;
            if (now == zone && (now == null || now.Warp.Revision == revision && Vector3.Distance(logic, litAt) <= Stride))
                return;
            if (now != zone)
                Refresh();
            (zone, litAt, revision) = (now, logic, now?.Warp.Revision ?? 0);
            if (zone != null && zone.Layer<ProbeLayer>().TryLight(logic.ToCore(), out ProbeLight light))
                Give(light, Numerics.Quaternion.CreateFromRotationMatrix(zone.Warp.Frame(logic.ToCore())));
        }

        void Give(ProbeLight light, Numerics.Quaternion turn)
        {
            if (parts.Count == 0)
                foreach (Renderer renderer in GetComponentsInChildren<Renderer>(true))
                    // What no Warpable holds under a place is bent, and lit, as a prop.
                    if (!TryGetComponent(out CurvedPlace _) || renderer.GetComponentInParent<Warpable>(true))
                        parts.Add((renderer, renderer.lightProbeUsage));
            Span<Numerics.Vector3> nine = stackalloc Numerics.Vector3[9];
            (leaveOutSun ? light.WithoutSun(zone.Record.Lightmaps, turn) : light).ToHarmonics(turn, nine);
            for (int i = 0; i < nine.Length; i++)
                (Harmonics[0][0, i], Harmonics[0][1, i], Harmonics[0][2, i]) = (nine[i].X, nine[i].Y, nine[i].Z);
            foreach (var (renderer, _) in parts)
            {
                if (!renderer)
                    continue;
                MaterialPropertyBlock block = ProbeBlocks.Of(renderer);
                block.CopySHCoefficientArraysFrom(Harmonics);
                block.SetProbes(light);
                block.SetVector(TurnId, new Vector4(turn.X, turn.Y, turn.Z, turn.W));
                renderer.lightProbeUsage = LightProbeUsage.CustomProvided;
                renderer.SetPropertyBlock(block);
            }
        }
    }
}
