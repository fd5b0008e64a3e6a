using System;

namespace CurvedWorld
{
    /// <summary>
    /// One kernel's line of a warp table, in fours as a texture holds them: its origin and form, its X axis and
    /// reach, its Y axis, its Z axis, and then the constants of the printed formulas.
    /// </summary>
    readonly ref struct KernelLine
    {
        public const int ConstantsAt = 16;
        /// <summary>The reach of every kernel but a dome. Its square fits a float.</summary>
        public const double Everywhere = 1e18;
        /// <summary>Of the coordinates' size: more than a shader's floats round by.</summary>
        const double Rounding = 4e-6;
        const int NewtonSteps = 40;

        readonly ReadOnlySpan<double> constants;
        readonly Form form;
        readonly Double3 origin;
        readonly Basis turn;
        readonly double reach;

        public KernelLine(ReadOnlySpan<double> line)
        {
            constants = line.Slice(ConstantsAt);
            (origin, form, reach) = (Double3.Read(line, 0), (Form)(int)line[3], line[7]);
            turn = new Basis(Double3.Read(line, 4), Double3.Read(line, 8), Double3.Read(line, 12));
        }

        public static void Write(Span<double> line, Form form, Double3 origin, Basis turn, double reach)
        {
            origin.Write(line, 0);
            turn.X.Write(line, 4);
            turn.Y.Write(line, 8);
            turn.Z.Write(line, 12);
            (line[3], line[7]) = ((int)form, reach);
        }

        /// <summary>How far it moves a point.</summary>
        public Double3 Move(Double3 point)
        {
            Double3 local = turn.Back(point - origin);
            return Reaches(local) ? turn * Printed.Move(form, constants, local) : default;
        }

        /// <summary>The same, and it carries three directions along.</summary>
        public Double3 Move(Double3 point, ref Basis carried)
        {
            Double3 local = turn.Back(point - origin);
            if (!Reaches(local))
                return default;
            Double3 move = LocalSlopes(local, out Basis slopes);
            carried = new Basis(
                turn * (slopes * turn.Back(carried.X)), turn * (slopes * turn.Back(carried.Y)), turn * (slopes * turn.Back(carried.Z)));
            return turn * move;
        }

        public Double3 Unwarp(Double3 point, Double3 near)
        {
            Double3 local = turn.Back(point - origin), hint = turn.Back(near - origin);
            Double3 found = form == Form.Dome ? Solve(local, hint) : Printed.Preimage(form, constants, local, hint);
            return point + turn * (found - local);
        }

        /// <summary>Replaces a box with one that holds its image.</summary>
        public void Bound(ref Double3 low, ref Double3 high)
        {
            Double3 middle = turn.Back((low + high) * 0.5 - origin), half = turn.Absolute.Back((high - low) * 0.5);
            if (!Reaches(default(Double3).Max(middle - half).Min(middle + half)))
                return;
            var within = new Double3(reach, Everywhere, reach);
            Double3 a = Printed.Bounds(form, constants, (middle - half).Max(within * -1), (middle + half).Min(within), out Double3 b);
            middle = origin + turn * ((a + b) * 0.5);
            half = turn.Absolute * ((b - a).Absolute * 0.5);
            half += new Double3(1, 1, 1) * (Rounding * (middle.Length + half.Length + origin.Length));
            (low, high) = form == Form.Dome ? (low.Min(middle - half), high.Max(middle + half)) : (middle - half, middle + half);
        }

        bool Reaches(Double3 local) => local.x * local.x + local.z * local.z < reach * reach;

        Double3 LocalSlopes(Double3 local, out Basis slopes)
        {
            Double3 move = Printed.Slopes(form, constants, local, out Double3 x, out Double3 y, out Double3 z);
            slopes = new Basis(x, y, z);
            return move;
        }

        // A dome has no closed form. High over a bowl or deep under a dome, the point itself lies beyond a fold.
        Double3 Solve(Double3 target, Double3 near)
        {
            ReadOnlySpan<Double3> guesses = stackalloc Double3[] { target, near, new Double3(target.x, 0, target.z), default };
            (Double3 best, double least) = (target, double.PositiveInfinity);
            for (int number = 0; number < guesses.Length && least > 1e-6; number++)
            {
                Double3 found = Newton(target, guesses[number], out double miss);
                if (miss < least)
                    (best, least) = (found, miss);
            }
            return best;
        }

        Double3 Newton(Double3 target, Double3 at, out double missed)
        {
            missed = double.PositiveInfinity;
            Double3 step = default;
            double damping = 1;
            for (int count = 0; count < NewtonSteps && missed > 1e-7 && damping > 1e-3; count++)
            {
                Double3 trial = at + step * damping, miss = target - trial - LocalSlopes(trial, out Basis slopes);
                if (miss.Length < missed && slopes.Determinant > 0)
                {
                    (at, missed, damping) = (trial, miss.Length, Math.Min(2 * damping, 1));
                    step = slopes.Cofactors.Back(miss) * (1 / slopes.Determinant);
                }
                else
                    damping /= 4;
            }
            return at;
        }
    }
}
