using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Where some instances are in logic space, and so where any warp can draw them.</summary>
    public readonly struct PropExtent
    {
        /// <summary>It holds them and, where they stand rigid, their anchors.</summary>
        public readonly Box Logic;
        /// <summary>How far a point can be drawn from the image of <see cref="Logic"/>.</summary>
        readonly float reach;
        /// <summary>Whether any ignores the warp, and whether any does not.</summary>
        readonly bool hasFlat, hasWarped;

        PropExtent(Box logic, float reach, bool hasFlat, bool hasWarped) => (Logic, this.reach, this.hasFlat, this.hasWarped) = (logic, reach, hasFlat, hasWarped);

        /// <summary>Of what fills a logic box, and is within <paramref name="reach"/> of its anchors.</summary>
        public static PropExtent Of(Box box, Follow follow, Box anchors, float reach) => follow == Follow.Rigid || follow == Follow.Position
            ? new PropExtent(Numbers.Union(box, anchors), reach, false, true)
            : new PropExtent(box, 0, follow == Follow.None, follow == Follow.Deform);

        /// <summary>Of what fills a logic box and hangs from one anchor.</summary>
        public static PropExtent Of(Box box, Follow follow, Vector3 anchor) =>
            Of(box, follow, new Box(anchor, anchor), Vector3.Max(Vector3.Abs(box.Min - anchor), Vector3.Abs(box.Max - anchor)).Length());

        public PropExtent With(PropExtent other) =>
            new PropExtent(Numbers.Union(Logic, other.Logic), Math.Max(reach, other.reach), hasFlat || other.hasFlat, hasWarped || other.hasWarped);

        /// <summary>A box that holds the copy at a logic offset as it is drawn. <paramref name="warped"/> bounds the image of a logic box.</summary>
        public Box Drawn(Func<Box, Box> warped, Vector3 offset)
        {
            Box flat = Logic.Shifted(offset);
            if (!hasWarped)
                return flat;
            Box box = warped(flat).Grown(reach);
            return hasFlat ? Numbers.Union(box, flat) : box;
        }

        /// <summary>The box round a transformed one.</summary>
        public static Box Transformed(Box box, in Matrix4x4 m)
        {
            Vector3 centre = Vector3.Transform(box.Centre, m), half = box.Size / 2;
            half = Vector3.Abs(new Vector3(m.M11, m.M12, m.M13)) * half.X + Vector3.Abs(new Vector3(m.M21, m.M22, m.M23)) * half.Y
                + Vector3.Abs(new Vector3(m.M31, m.M32, m.M33)) * half.Z;
            return new Box(centre - half, centre + half);
        }
    }
}
