using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A point or a direction in doubles, along Unity's axes.</summary>
    readonly struct Double3
    {
        public readonly double x, y, z;

        public Double3(double x, double y, double z) => (this.x, this.y, this.z) = (x, y, z);

        public double Length => Math.Sqrt(Dot(this));
        public Double3 Unit => Length > 0 ? this * (1 / Length) : this;
        public Double3 Absolute => new Double3(Math.Abs(x), Math.Abs(y), Math.Abs(z));

        public static implicit operator Double3(Vector3 a) => new Double3(a.X, a.Y, a.Z);
        public static explicit operator Vector3(Double3 a) => new Vector3((float)a.x, (float)a.y, (float)a.z);
        public static Double3 operator +(Double3 a, Double3 b) => new Double3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Double3 operator -(Double3 a, Double3 b) => new Double3(a.x - b.x, a.y - b.y, a.z - b.z);
        public static Double3 operator *(Double3 a, double b) => new Double3(a.x * b, a.y * b, a.z * b);

        public double Dot(Double3 b) => x * b.x + y * b.y + z * b.z;
        public Double3 Cross(Double3 b) => new Double3(y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x);
        public Double3 Min(Double3 b) => new Double3(Math.Min(x, b.x), Math.Min(y, b.y), Math.Min(z, b.z));
        public Double3 Max(Double3 b) => new Double3(Math.Max(x, b.x), Math.Max(y, b.y), Math.Max(z, b.z));

        public static Double3 Read(ReadOnlySpan<double> from, int at) => new Double3(from[at], from[at + 1], from[at + 2]);

        public void Write(Span<double> into, int at) => (into[at], into[at + 1], into[at + 2]) = (x, y, z);
    }

    /// <summary>A linear map, as the images of the three axes.</summary>
    readonly struct Basis
    {
        public readonly Double3 X, Y, Z;

        public Basis(Double3 x, Double3 y, Double3 z) => (X, Y, Z) = (x, y, z);

        public static Basis Identity => new Basis(Vector3.UnitX, Vector3.UnitY, Vector3.UnitZ);
        public double Determinant => X.Dot(Y.Cross(Z));
        /// <summary>The inverse transpose, times the determinant.</summary>
        public Basis Cofactors => new Basis(Y.Cross(Z), Z.Cross(X), X.Cross(Y));
        public Basis Absolute => new Basis(X.Absolute, Y.Absolute, Z.Absolute);

        public static Double3 operator *(in Basis a, Double3 b) => a.X * b.x + a.Y * b.y + a.Z * b.z;

        /// <summary>The transpose's image of a vector.</summary>
        public Double3 Back(Double3 a) => new Double3(X.Dot(a), Y.Dot(a), Z.Dot(a));

        public Matrix4x4 At(Double3 origin) => new Matrix4x4(
            (float)X.x, (float)X.y, (float)X.z, 0,
            (float)Y.x, (float)Y.y, (float)Y.z, 0,
            (float)Z.x, (float)Z.y, (float)Z.z, 0,
            (float)origin.x, (float)origin.y, (float)origin.z, 1);
    }
}
