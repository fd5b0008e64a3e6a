using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Keeps the bounds of a renderer whose own shader bends it where it is drawn, so that Unity does not cull it.</summary>
    [AddComponentMenu("Curved World/Bendable"), DisallowMultipleComponent, RequireComponent(typeof(Renderer))]
    public sealed class Bendable : MonoBehaviour
    {
        static readonly List<Bendable> Enabled = new List<Bendable>();

        Renderer drawn;

        internal static void BoundAll(IWarpedWorld world)
        {
            foreach (Bendable bendable in Enabled)
                bendable.Bound(world);
        }

        void Bound(IWarpedWorld world)
        {
            drawn.ResetBounds();
            Bounds flat = drawn.bounds;
            Vector3 half = flat.size / 2;
            if (world.ZoneAt(flat.center) is { } zone)
                drawn.bounds = zone.Warp.Bounds(new Box((flat.center - half).ToCore(), (flat.center + half).ToCore())).ToUnity();
        }

        void OnEnable()
        {
            drawn = GetComponent<Renderer>();
            Enabled.Add(this);
        }

        void OnDisable()
        {
            Enabled.Remove(this);
            if (drawn)
                drawn.ResetBounds();
        }
    }
}
