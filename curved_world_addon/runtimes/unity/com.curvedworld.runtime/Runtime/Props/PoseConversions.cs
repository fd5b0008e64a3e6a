using System.Runtime.InteropServices;
using UnityEngine;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>As <see cref="Conversions"/>, for the poses of the game's objects.</summary>
    public static class PoseConversions
    {
        public static Quaternion ToUnity(this Numerics.Quaternion q) => new Quaternion(q.X, q.Y, q.Z, q.W);
        public static Numerics.Quaternion ToCore(this Quaternion q) => new Numerics.Quaternion(q.x, q.y, q.z, q.w);

        /// <summary>The two lie alike in memory.</summary>
        public static Numerics.Matrix4x4 ToCore(this Matrix4x4 m) => MemoryMarshal.Cast<Matrix4x4, Numerics.Matrix4x4>(MemoryMarshal.CreateSpan(ref m, 1))[0];
    }
}
