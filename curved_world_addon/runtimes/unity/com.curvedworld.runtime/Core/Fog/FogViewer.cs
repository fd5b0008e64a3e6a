using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Someone who sees. Change its fields freely: it is cast again only when its cell, its shape or an obstacle in reach changes.</summary>
    public sealed class FogViewer
    {
        /// <summary>In logic space. Its height does not count.</summary>
        public Vector3 Position;
        public ViewerShape Shape;
        /// <summary>In metres: how far it sees, which may be infinite; its eye over its cell's ground; a rectangle's whole width.</summary>
        public double Radius = 30, EyeHeight = 1.7, Width = 10;
        /// <summary>In radians: the way that it faces, from logic +x towards +z; and a cone's whole opening.</summary>
        public double Heading, Angle = Math.PI / 2;
        /// <summary>Whether what it sees clears the fog. Turn it off for a guard who only looks for the player.</summary>
        public bool Reveals = true;
        /// <summary>The name of the one zone in which it sees. Null or empty means every zone within its reach.</summary>
        public string Zone;

        /// <summary>One that was marked in Blender.</summary>
        public static FogViewer From(ViewerRecord record, string zone) => new FogViewer
        {
            Position = record.Position, Shape = record.Shape, Radius = record.Radius, EyeHeight = record.EyeHeight,
            Width = record.Width, Heading = record.Heading, Angle = record.Angle, Zone = zone,
        };

        /// <summary>Sets the heading from a logic direction.</summary>
        public void Face(Vector3 forward) => Heading = Math.Atan2(Axes.ToBlender(forward).Y, Axes.ToBlender(forward).X);
    }

    /// <summary>A box that blocks sight, and may move or open. Change its fields freely.</summary>
    public sealed class FogObstacle
    {
        /// <summary>From the box's middle to logic space.</summary>
        public Matrix4x4 Place = Matrix4x4.Identity;
        public Vector3 Size = Vector3.One;
        public bool IsClosed = true;
        /// <summary>Whether it clears the built obstacles under it, for a door that was marked in Blender.</summary>
        public bool ReplacesFixed;

        /// <summary>Fills in the eight logic corners of a box.</summary>
        public static void Corners(Matrix4x4 place, Vector3 size, Span<Vector3> corners)
        {
            for (int at = 0; at < 8; at++)
                corners[at] = Vector3.Transform((new Vector3(at & 1, at >> 1 & 1, at >> 2) - new Vector3(0.5f)) * size, place);
        }
    }

    /// <summary>A viewer rounded to whole numbers. Two that are equal see the same cells of the same map.</summary>
    readonly struct Gaze
    {
        const long One = 4096;
        /// <summary>In cells. Sight is cut short there, so that every product fits 64 bits.</summary>
        const int Farthest = 1 << 17;

        public readonly Int2 Home;
        /// <summary>In steps of 1/256 m.</summary>
        public readonly long Eye;
        readonly ViewerShape shape;
        readonly long step, radius, halfWidth, aheadX, aheadY, cos, sin;

        public Gaze(FogCells cells, Vector3 position, double reach, double eyeHeight) : this()
        {
            (Home, Eye) = (cells.At(position), Sight.Steps((float)(eyeHeight > 0 ? eyeHeight : 0)));
            (step, radius) = (Math.Max(Fixed(cells.SpacingY / cells.SpacingX), 1), Length(reach, cells));
        }

        public Gaze(FogCells cells, FogViewer viewer) : this(cells, viewer.Position, viewer.Radius, viewer.EyeHeight)
        {
            if (viewer.Shape == ViewerShape.Circle || viewer.Shape == ViewerShape.Cone && !(viewer.Angle < 2 * Math.PI))
                return;
            double heading = double.IsFinite(viewer.Heading) ? viewer.Heading - cells.Heading : 0, half = Math.Max(viewer.Angle, 0) / 2;
            (shape, aheadX, aheadY) = (viewer.Shape, Fixed(Math.Cos(heading)), Fixed(Math.Sin(heading)));
            if (shape == ViewerShape.Cone)
                (cos, sin) = (Fixed(Math.Cos(half)), Math.Max(Fixed(Math.Sin(half)), 1));
            else
                halfWidth = Length(viewer.Width / 2, cells);
        }

        public bool IsCircle => shape == ViewerShape.Circle;

        /// <summary>No cell that it covers is more columns, or more rows, away.</summary>
        public int Reach(int axis) => (int)Math.Min(Farthest, Outer / Side(axis));

        /// <summary>The same across a line that is <paramref name="depth"/> cells along an axis. For a circle it is exact.</summary>
        public int HalfWidth(int axis, int depth)
        {
            long along = depth * Side(axis), room = Outer * Outer - along * along, root = (long)Math.Sqrt(room);
            return (int)Math.Min(Farthest, (root * root > room ? root - 1 : root) / Side(1 - axis));
        }

        public bool Covers(int dx, int dy)
        {
            if (Math.Abs(dx) > Reach(0) || Math.Abs(dy) > Reach(1))
                return false;
            return Fits(dx, dy);
        }

        /// <summary>As <see cref="Covers"/>, for an offset that is known to be within reach.</summary>
        public bool Fits(int dx, int dy)
        {
            long x = One * dx, y = step * dy, along = x * aheadX + y * aheadY, across = Math.Abs(y * aheadX - x * aheadY);
            if (shape == ViewerShape.Rectangle)
                return along >= 0 && along <= One * radius && across <= One * halfWidth;
            return x * x + y * y <= radius * radius && across * cos <= along * sin;
        }

        public bool Equals(in Gaze other) =>
            (Home, Eye, shape, radius, halfWidth) == (other.Home, other.Eye, other.shape, other.radius, other.halfWidth)
            && (aheadX, aheadY, cos, sin) == (other.aheadX, other.aheadY, other.cos, other.sin);

        long Outer => shape == ViewerShape.Rectangle ? radius + halfWidth + (radius + halfWidth) / 1024 + 1 : radius;

        long Side(int axis) => axis == 0 ? One : step;

        static long Length(double metres, FogCells cells) => metres > 0 ? Fixed(metres / cells.SpacingX) : 0;

        static long Fixed(double value) => (long)Math.Floor(Math.Min(value, 2.0 * Farthest) * One + 0.5);
    }
}
