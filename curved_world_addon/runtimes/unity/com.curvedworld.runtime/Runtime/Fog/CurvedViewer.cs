using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Someone who sees through a <see cref="CurvedFog"/>. Put it on a body, in logic space. It faces along +z.</summary>
    [AddComponentMenu("Curved World/Curved Viewer")]
    public sealed class CurvedViewer : MonoBehaviour
    {
        internal static readonly List<CurvedViewer> Active = new List<CurvedViewer>();

        [Tooltip("Whether what it sees clears the fog. Turn it off for a guard who only looks for the player.")]
        public bool reveals = true;
        [Tooltip("The shape of what it sees, from above.")]
        public ViewerShape shape;
        [Min(0), Tooltip("How far it sees, or a rectangle's length, in metres.")]
        public float radius = 30;
        [Min(0), Tooltip("Metres over the ground of its cell. It counts only where hills block sight.")]
        public float eyeHeight = 1.7f;
        [Range(0, 360), Tooltip("A cone's whole opening, in degrees.")]
        public float angle = 90;
        [Min(0), Tooltip("A rectangle's whole width, in metres.")]
        public float width = 10;
        [Tooltip("The one zone in which it sees. Empty means every zone within its reach.")]
        public string zoneName = "";

        readonly FogViewer viewer = new FogViewer();

        /// <summary>As it is now.</summary>
        internal FogViewer Current()
        {
            (viewer.Position, viewer.Reveals, viewer.Shape, viewer.Zone) = (transform.position.ToCore(), reveals, shape, zoneName);
            (viewer.Radius, viewer.EyeHeight, viewer.Angle, viewer.Width) = (radius, eyeHeight, angle * (System.Math.PI / 180), width);
            viewer.Face(transform.forward.ToCore());
            return viewer;
        }

        /// <summary>Becomes a viewer that was marked in Blender.</summary>
        internal void Become(ViewerRecord record, string zone)
        {
            transform.SetPositionAndRotation(record.Position.ToUnity(), Quaternion.Euler(0, 90 - (float)record.Heading * Mathf.Rad2Deg, 0));
            (shape, radius, eyeHeight, zoneName) = (record.Shape, (float)record.Radius, (float)record.EyeHeight, zone);
            (angle, width) = ((float)record.Angle * Mathf.Rad2Deg, (float)record.Width);
        }

        void OnEnable() => Active.Add(this);

        void OnDisable() => Active.Remove(this);
    }
}
