using UnityEngine;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>Between Core's value types and Unity's. Both are in Unity's axes.</summary>
    public static class Conversions
    {
        public static Vector2 ToUnity(this Numerics.Vector2 v) => new Vector2(v.X, v.Y);
        public static Vector3 ToUnity(this Numerics.Vector3 v) => new Vector3(v.X, v.Y, v.Z);
        public static Vector4 ToUnity(this Numerics.Vector4 v) => new Vector4(v.X, v.Y, v.Z, v.W);
        public static Bounds ToUnity(this Box box) => new Bounds(box.Centre.ToUnity(), box.Size.ToUnity());
        public static Numerics.Vector3 ToCore(this Vector3 v) => new Numerics.Vector3(v.x, v.y, v.z);

        /// <summary>The same transform. Core's vectors are rows, and Unity's are columns.</summary>
        public static Matrix4x4 ToUnity(this Numerics.Matrix4x4 m) => new Matrix4x4(
            new Vector4(m.M11, m.M12, m.M13, m.M14), new Vector4(m.M21, m.M22, m.M23, m.M24),
            new Vector4(m.M31, m.M32, m.M33, m.M34), new Vector4(m.M41, m.M42, m.M43, m.M44));
    }
}
