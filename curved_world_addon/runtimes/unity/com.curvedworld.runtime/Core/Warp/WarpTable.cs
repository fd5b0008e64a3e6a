using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// A warp, read from plain numbers that a job can hold in a NativeArray and a shader in a texture. Nothing here
    /// allocates. The first line counts the kernels and places the map's laps, and each kernel has a line after that.
    /// Domes come first, and repeat round a loop: they see a point as if it were on the map itself.
    /// </summary>
    public readonly ref struct WarpTable
    {
        /// <summary>How many numbers make a line.</summary>
        public const int Width = KernelLine.ConstantsAt + (Printed.MostConstants + 3) / 4 * 4;
        internal const int CountAt = 0, DomesAt = 1, LapsAt = 4;

        readonly ReadOnlySpan<double> numbers;
        readonly int count, domes;

        /// <summary>From <see cref="ZoneWarp.Numbers"/>, or a copy of them.</summary>
        public WarpTable(ReadOnlySpan<double> numbers)
        {
            this.numbers = numbers;
            (count, domes) = ((int)numbers[CountAt], (int)numbers[DomesAt]);
        }

        /// <summary>Where a logic point is drawn.</summary>
        public Vector3 Warp(Vector3 logic)
        {
            Double3 point = logic, lap = LapAt(point);
            for (int number = 0; number < count; number++)
                point += Line(number).Move(number < domes ? point - lap : point);
            return (Vector3)point;
        }

        /// <summary>The logic point that is drawn at <paramref name="warped"/>. Of several, it is the one nearest <paramref name="near"/>.</summary>
        public Vector3 Unwarp(Vector3 warped, Vector3 near)
        {
            // Each kernel is told where `near` is when it reaches that kernel.
            Span<Double3> hints = stackalloc Double3[count];
            Double3 point = near, lap = LapAt(point);
            for (int number = 0; number < count; number++)
            {
                hints[number] = number < domes ? point - lap : point;
                point += Line(number).Move(hints[number]);
            }
            point = warped;
            for (int number = count - 1; number >= domes; number--)
                point = Line(number).Unwarp(point, hints[number]);
            lap = LapAt(point);
            for (int number = domes - 1; number >= 0; number--)
                point = Line(number).Unwarp(point - lap, hints[number]) + lap;
            return (Vector3)point;
        }

        /// <summary>The Jacobian, which stretches and shears, with the drawn point as its translation.</summary>
        public Matrix4x4 Slopes(Vector3 logic) => Jacobian(logic, out Double3 drawn).At(drawn);

        /// <summary>Which way is up, as drawn.</summary>
        public Vector3 Up(Vector3 logic) => Tangent(logic, Vector3.UnitY);

        /// <summary>The drawn unit vector of a logic direction.</summary>
        public Vector3 Tangent(Vector3 logic, Vector3 direction) => (Vector3)(Jacobian(logic, out _) * direction).Unit;

        /// <summary>The drawn unit normal of a surface with a logic normal.</summary>
        public Vector3 Normal(Vector3 logic, Vector3 normal) => (Vector3)(Jacobian(logic, out _).Cofactors * normal).Unit;

        /// <summary>Where a rigid thing at a logic point is drawn: Y is up, and Z is as near the logic Z as can be.</summary>
        public Matrix4x4 Frame(Vector3 logic)
        {
            Basis slopes = Jacobian(logic, out Double3 drawn);
            Double3 up = slopes.Y.Unit, right = up.Cross(slopes.Z).Unit;
            return new Basis(right, up, right.Cross(up)).At(drawn);
        }

        /// <summary>A box that holds all of a logic box as it is drawn. It is loose under turned kernels.</summary>
        public Box Bounds(Box logic)
        {
            Double3 low = logic.Min, high = logic.Max;
            if (domes > 0)
                BoundUnderDomes(ref low, ref high);
            for (int number = domes; number < count; number++)
                Line(number).Bound(ref low, ref high);
            return new Box((Vector3)low, (Vector3)high);
        }

        KernelLine Line(int number) => new KernelLine(numbers.Slice((number + 1) * Width, Width));

        Double3 LapAt(Double3 point) => domes > 0 ? Printed.Lap(numbers.Slice(KernelLine.ConstantsAt), point) : default;

        Basis Jacobian(Double3 logic, out Double3 drawn)
        {
            Basis slopes = Basis.Identity;
            Double3 lap = LapAt(drawn = logic);
            for (int number = 0; number < count; number++)
                drawn += Line(number).Move(number < domes ? drawn - lap : drawn, ref slopes);
            return slopes;
        }

        void BoundUnderDomes(ref Double3 low, ref Double3 high)
        {
            Double3 corner = low, opposite = high, middle = (low + high) * 0.5, half = (high - low) * 0.5, home = LapAt(middle);
            Double3 east = Double3.Read(numbers, LapsAt), north = Double3.Read(numbers, LapsAt + 4);
            int columns = LapsWithin(half, east), rows = LapsWithin(half, north);
            for (int row = -rows; row <= rows; row++)
                for (int column = -columns; column <= columns; column++)
                {
                    Double3 lap = home + east * column + north * row, a = corner - lap, b = opposite - lap;
                    for (int number = 0; number < domes; number++)
                        Line(number).Bound(ref a, ref b);
                    (low, high) = (low.Min(a + lap), high.Max(b + lap));
                }
        }

        static int LapsWithin(Double3 half, Double3 lap) =>
            lap.Length > 0 ? (int)Math.Ceiling(half.Dot(lap.Absolute) / lap.Dot(lap)) : 0;
    }
}
