using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// Between the files' axes, which are Blender's, and Unity's: y and z change places. That changes
    /// the handedness too, so a triangle (a, b, c) of a file is (a, c, b) in Unity.
    /// </summary>
    public static class Axes
    {
        /// <summary>Where a file's x, y and z are among Unity's three.</summary>
        public const int X = 0, Y = 2, Z = 1;

        /// <summary>A point or a direction of a file, in Unity's axes.</summary>
        public static Vector3 ToUnity(double x, double y, double z) => new Vector3((float)x, (float)z, (float)y);

        /// <summary>A point or a direction of a file, in Unity's axes.</summary>
        public static Vector3 ToUnity(Vector3 blender) => new Vector3(blender.X, blender.Z, blender.Y);

        /// <summary>A point or a direction of Unity's, in Blender's axes.</summary>
        public static Vector3 ToBlender(Vector3 unity) => ToUnity(unity);

        /// <summary>Where a file's axis, from 0 to 2, is among Unity's; and the other way round.</summary>
        public static int ToUnity(int axis) => axis == 0 ? X : axis == 1 ? Y : Z;

        /// <summary>
        /// The matrix of a file's three rows, for <c>Vector3.Transform</c>. It takes Unity's axes to Unity's,
        /// and lies in memory as Unity's own matrices do.
        /// </summary>
        public static Matrix4x4 ToUnity(Vector4 x, Vector4 y, Vector4 z) => new Matrix4x4(
            x.X, z.X, y.X, 0,
            x.Z, z.Z, y.Z, 0,
            x.Y, z.Y, y.Y, 0,
            x.W, z.W, y.W, 1);
    }
}
