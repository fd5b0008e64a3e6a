using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// The instances of one <see cref="PatchShape"/>. Each takes its mesh to (column, metres over the ground, row),
    /// laps included, and lies in memory as Unity's own matrices do.
    /// </summary>
    public sealed class PatchInstances
    {
        /// <summary>It may be longer than <see cref="Count"/>, and is replaced as it grows.</summary>
        public Matrix4x4[] Matrices { get; private set; } = Array.Empty<Matrix4x4>();

        public int Count { get; internal set; }

        internal static PatchInstances[] ForEachShape() => new[] { new PatchInstances(), new PatchInstances(), new PatchInstances() };

        internal void Add(in Matrix4x4 matrix) => Extend(1)[0] = matrix;

        /// <summary>Adds a run of another's, moved by so many cells.</summary>
        internal void Add(PatchInstances other, int from, int to, Int2 shift)
        {
            Span<Matrix4x4> added = Extend(to - from);
            other.Matrices.AsSpan(from, to - from).CopyTo(added);
            for (int at = 0; shift != default && at < added.Length; at++)
                (added[at].M41, added[at].M43) = (added[at].M41 + shift.X, added[at].M43 + shift.Y);
        }

        Span<Matrix4x4> Extend(int by)
        {
            Matrix4x4[] matrices = Matrices;
            if (Count + by > matrices.Length)
                Array.Resize(ref matrices, Math.Max(2 * matrices.Length, Count + by));
            (Matrices, Count) = (matrices, Count + by);
            return matrices.AsSpan(Count - by, by);
        }
    }
}
