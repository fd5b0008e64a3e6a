using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Keeps the ground and the props solid round a body, as they are round the player.</summary>
    [DisallowMultipleComponent, AddComponentMenu("Curved World/Ground Body")]
    public sealed class GroundBody : MonoBehaviour
    {
        internal static readonly List<GroundBody> Active = new List<GroundBody>();

        void OnEnable() => Active.Add(this);

        void OnDisable() => Active.Remove(this);
    }
}
