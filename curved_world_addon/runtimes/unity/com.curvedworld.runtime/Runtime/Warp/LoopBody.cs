using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Keeps a body within half a lap of the player, so that they can meet across a loop's seam.</summary>
    [AddComponentMenu("Curved World/Loop Body"), DisallowMultipleComponent]
    public sealed class LoopBody : MonoBehaviour
    {
        internal static readonly List<LoopBody> Enabled = new List<LoopBody>();

        void OnEnable() => Enabled.Add(this);

        void OnDisable() => Enabled.Remove(this);
    }
}
