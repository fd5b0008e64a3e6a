using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A matrix as a Transform can hold it, and the rest, which must be applied to the vertices first.</summary>
    public readonly struct Placement
    {
        const float Rounding = 1e5f;

        public readonly Vector3 Position;
        /// <summary>Always positive.</summary>
        public readonly Vector3 Scale;
        public readonly Quaternion Rotation;
        /// <summary>The mirror, along z, and the shear. It is rounded, so that most instances have the same.</summary>
        public readonly Matrix4x4 Rest;
        /// <summary>Whether the matrix flattens, and so is all in <see cref="Rest"/>.</summary>
        public readonly bool IsFlat;

        /// <summary>By Gram and Schmidt's method.</summary>
        public Placement(Matrix4x4 matrix)
        {
            Position = matrix.Translation;
            matrix.Translation = Vector3.Zero;
            Vector3 a = Vector3.Transform(Vector3.UnitX, matrix), b = Vector3.Transform(Vector3.UnitY, matrix), c = Vector3.Transform(Vector3.UnitZ, matrix);
            IsFlat = !(Math.Abs(matrix.GetDeterminant()) > 1e-5f * a.Length() * b.Length() * c.Length());
            (Scale, Rotation, Rest) = (Vector3.One, Quaternion.Identity, matrix);
            if (IsFlat)
                return;
            Vector3 x = Vector3.Normalize(a), z = Vector3.Normalize(Vector3.Cross(a, b)), y = Vector3.Cross(z, x);
            Scale = new Vector3(a.Length(), Vector3.Dot(b, y), Math.Abs(Vector3.Dot(c, z)));
            Rotation = Quaternion.Normalize(Quaternion.CreateFromRotationMatrix(new Matrix4x4(x.X, x.Y, x.Z, 0, y.X, y.Y, y.Z, 0, z.X, z.Y, z.Z, 0, 0, 0, 0, 1)));
            Rest = Matrix4x4.Identity;
            Rest.M21 = Rounded(Vector3.Dot(b, x) / Scale.X);
            Rest.M31 = Rounded(Vector3.Dot(c, x) / Scale.X);
            Rest.M32 = Rounded(Vector3.Dot(c, y) / Scale.Y);
            Rest.M33 = Math.Sign(Vector3.Dot(c, z));
        }

        /// <summary>The scale with the mirror in it, for what has no vertices to change.</summary>
        public Vector3 SignedScale => Scale * new Vector3(1, 1, IsFlat ? 1 : Rest.M33);

        // Adding zero turns −0 into 0, whose hash may differ.
        static float Rounded(float value) => MathF.Round(value * Rounding) / Rounding + 0f;
    }
}
