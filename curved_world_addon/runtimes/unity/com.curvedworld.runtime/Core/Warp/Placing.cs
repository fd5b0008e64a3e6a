using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>A rigid thing in logic space, and how it is to be drawn. It is blittable, so a job can place it.</summary>
    public struct Placing
    {
        /// <summary>Metres from the ground at which the feet's correction starts to fade, and is gone.</summary>
        public const float FeetFadeStart = 2, FeetFadeEnd = 4;

        public Vector3 Position;
        public Quaternion Rotation;
        /// <summary>The logic point that it faces, if <see cref="Aims"/>.</summary>
        public Vector3 Aim;
        /// <summary>Whether it leans with the ground, and whether it faces <see cref="Aim"/>.</summary>
        public bool IsUpright, Aims;

        /// <summary>Where it is drawn, and how it is turned there.</summary>
        public Vector3 Drawn(WarpTable warp, out Quaternion rotation)
        {
            rotation = Rotation;
            if (!IsUpright && !Aims)
                return warp.Warp(Position);
            Matrix4x4 frame = warp.Frame(Position);
            if (IsUpright)
                rotation = Quaternion.CreateFromRotationMatrix(frame) * Rotation;
            if (Aims)
            {
                Double3 up = IsUpright ? Vector3.TransformNormal(Vector3.UnitY, frame) : Vector3.UnitY;
                Double3 ahead = ((Double3)(warp.Warp(Aim) - frame.Translation)).Unit, right = up.Cross(ahead);
                if (right.Length > 1e-5)
                    rotation = Quaternion.CreateFromRotationMatrix(new Basis(right.Unit, ahead.Cross(right.Unit), ahead).At(default));
            }
            return frame.Translation;
        }

        /// <summary>How far to rise from the ground that collides to the one that is drawn. Either may be NaN.</summary>
        public static float Lift(float height, float ground, float drawnGround)
        {
            float faded = Math.Clamp((Math.Abs(height - ground) - FeetFadeStart) / (FeetFadeEnd - FeetFadeStart), 0, 1);
            float lift = (drawnGround - ground) * (1 - faded * faded * (3 - 2 * faded));
            return float.IsFinite(lift) ? lift : 0;
        }
    }

    /// <summary>Going round a loop.</summary>
    public static class Seams
    {
        /// <summary>The whole laps that bring a point on to the map.</summary>
        public static Vector3 ShiftOntoMap(this Grid grid, Vector3 logic) =>
            float.IsFinite(logic.LengthSquared()) ? -grid.LapShift(grid.LapsAt(logic)) : default;

        /// <summary>The whole laps that bring a point within half a lap of another.</summary>
        public static Vector3 ShiftNear(this Grid grid, Vector3 logic, Vector3 other) =>
            float.IsFinite((logic - other).LengthSquared()) ? grid.ShiftTowards(logic, other) : default;

        /// <summary>The offset between two logic points, over a seam if that is shorter.</summary>
        public static Vector3 ShortestWay(this Grid grid, Vector3 from, Vector3 to) => to - from + grid.ShiftNear(to, from);
    }
}
