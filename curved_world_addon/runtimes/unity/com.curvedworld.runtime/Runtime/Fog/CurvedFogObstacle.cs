using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>A box that blocks sight and can move or open, such as a door. Put it in logic space.</summary>
    [AddComponentMenu("Curved World/Curved Fog Obstacle")]
    public sealed class CurvedFogObstacle : MonoBehaviour
    {
        internal static readonly List<CurvedFogObstacle> Active = new List<CurvedFogObstacle>();

        [Tooltip("The box, centred on this object. It takes every cell under it, however thin it is.")]
        public Vector3 size = new Vector3(2, 2, 0.2f);
        [Tooltip("Whether it blocks sight.")]
        public bool closed = true;
        [Tooltip("Whether it also clears the fixed obstacles under it: for a door that was marked in Blender.")]
        public bool replacesFixed;

        readonly FogObstacle obstacle = new FogObstacle();

        /// <summary>As it is now.</summary>
        internal FogObstacle Current()
        {
            (obstacle.Place, obstacle.Size, obstacle.IsClosed, obstacle.ReplacesFixed) = (transform.localToWorldMatrix.ToCore(), size.ToCore(), closed, replacesFixed);
            return obstacle;
        }

        void OnEnable() => Active.Add(this);

        void OnDisable() => Active.Remove(this);

        void OnDrawGizmosSelected()
        {
            Gizmos.matrix = transform.localToWorldMatrix;
            Gizmos.DrawWireCube(Vector3.zero, size);
        }
    }
}
