using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A column and a row, or a number of each.</summary>
    public readonly struct Int2 : IEquatable<Int2>
    {
        public readonly int X, Y;

        public Int2(int x, int y) => (X, Y) = (x, y);

        public int this[int axis] => axis == 0 ? X : Y;

        /// <summary>The whole numbers at or below a place.</summary>
        public static Int2 Floor(Vector2 place) => new Int2((int)Math.Floor(place.X), (int)Math.Floor(place.Y));

        public static implicit operator Vector2(Int2 a) => new Vector2(a.X, a.Y);
        public static Int2 operator +(Int2 a, Int2 b) => new Int2(a.X + b.X, a.Y + b.Y);
        public static Int2 operator -(Int2 a, Int2 b) => new Int2(a.X - b.X, a.Y - b.Y);
        public static Int2 operator *(Int2 a, Int2 b) => new Int2(a.X * b.X, a.Y * b.Y);
        public static Int2 operator *(Int2 a, int factor) => new Int2(a.X * factor, a.Y * factor);
        public static bool operator ==(Int2 a, Int2 b) => a.Equals(b);
        public static bool operator !=(Int2 a, Int2 b) => !a.Equals(b);

        public bool Equals(Int2 other) => X == other.X && Y == other.Y;
        public override bool Equals(object other) => other is Int2 pair && Equals(pair);
        public override int GetHashCode() => X + Y * 65599;
        public override string ToString() => $"({X}, {Y})";
    }

    /// <summary>A rectangle of chunks or slots.</summary>
    public readonly struct Window
    {
        public readonly Int2 Start, Size;

        public Window(Int2 start, Int2 size) => (Start, Size) = (start, size);

        /// <summary>The first column and row past it.</summary>
        public Int2 End => Start + Size;

        public bool Contains(Int2 at) => at.X >= Start.X && at.Y >= Start.Y && at.X < End.X && at.Y < End.Y;
    }

    /// <summary>A box along Unity's axes.</summary>
    public readonly struct Box
    {
        public readonly Vector3 Min, Max;

        public Box(Vector3 min, Vector3 max) => (Min, Max) = (min, max);

        public Vector3 Centre => (Min + Max) / 2;
        public Vector3 Size => Max - Min;

        /// <summary>From a point to the nearest in the box.</summary>
        public float DistanceTo(Vector3 point) => Vector3.Distance(point, Vector3.Clamp(point, Min, Max));

        public Box Shifted(Vector3 by) => new Box(Min + by, Max + by);

        /// <summary>Whether it is finite and not inside out.</summary>
        internal bool IsSound => float.IsFinite(Size.X + Size.Y + Size.Z) && Size.X >= 0 && Size.Y >= 0 && Size.Z >= 0;
    }
}
