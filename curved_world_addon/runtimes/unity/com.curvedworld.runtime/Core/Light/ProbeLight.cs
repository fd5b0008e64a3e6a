using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Linear light at a point, in the lightmaps' units, on the two logic normals of each of Unity's axes.</summary>
    public struct ProbeLight
    {
        /// <summary>An axis counts in judging how much of a sun is seen if the sun's direction has this much of it.</summary>
        const float Telling = 0.25f;

        public Vector3 Right, Left, Up, Down, Forward, Back;

        /// <summary>The faces +x, −x, +y, −y, +z and −z.</summary>
        public Vector3 this[int face]
        {
            get => face switch { 0 => Right, 1 => Left, 2 => Up, 3 => Down, 4 => Forward, _ => Back };
            set => _ = face switch { 0 => Right = value, 1 => Left = value, 2 => Up = value, 3 => Down = value, 4 => Forward = value, _ => Back = value };
        }

        /// <summary>The light on a unit logic normal.</summary>
        public Vector3 On(Vector3 normal)
        {
            Vector3 sum = default;
            for (int face = 0; face < ProbeFile.Faces; face++)
            {
                float along = Along(normal, face);
                sum += this[face] * (along * (along + 1) / 2);
            }
            return Vector3.Max(sum, Vector3.Zero);
        }

        /// <summary>
        /// Without a sun's direct light, for what the scene's own sun will light. The share of the sun that is seen here is the
        /// least that any axis shows between its faces, since the sky also makes the upper one brighter.
        /// </summary>
        public ProbeLight Without(Vector3 towardsSun, Vector3 irradiance)
        {
            Vector3 sun = irradiance / MathF.PI;
            float seen = 1, strength = Math.Max(Vector3.Dot(sun, Vector3.One), 1e-9f);
            for (int face = 0; face < ProbeFile.Faces; face++)
                if (Along(towardsSun, face) > Telling)
                    seen = Math.Min(seen, Vector3.Dot(this[face] - this[face ^ 1], Vector3.One) / (strength * Along(towardsSun, face)));
            ProbeLight rest = default;
            for (int face = 0; face < ProbeFile.Faces; face++)
                rest[face] = Vector3.Max(this[face] - sun * (Math.Max(seen, 0) * Math.Max(Along(towardsSun, face), 0)), Vector3.Zero);
            return rest;
        }

        /// <summary>Without the bake's strongest sun, if the probes hold it. <paramref name="turn"/> is the warp's at this point.</summary>
        public ProbeLight WithoutSun(LightmapsRecord bake, Quaternion turn) => bake.IsIndirect || bake.Suns.Length == 0 ? this
            : Without(Vector3.Transform(bake.Suns[0].Direction, bake.IsWarped ? Quaternion.Conjugate(turn) : Quaternion.Identity), bake.Suns[0].Irradiance);

        /// <summary>
        /// The nine coefficients of Unity's SphericalHarmonicsL2, whose basis is 1, y, z, x, xy, yz, 3z² − 1, xz and x² − y², for
        /// something that the warp has turned. They are exact, since <see cref="On"/> is quadratic in the normal.
        /// </summary>
        public void ToHarmonics(Quaternion turn, Span<Vector3> nine)
        {
            nine.Clear();
            for (int axis = 0; axis < 3; axis++)
            {
                Vector3 a = Vector3.Transform(axis == 0 ? Vector3.UnitX : axis == 1 ? Vector3.UnitY : Vector3.UnitZ, turn);
                Vector3 slope = (this[2 * axis] - this[2 * axis + 1]) / 2, mean = (this[2 * axis] + this[2 * axis + 1]) / 2;
                nine[0] += mean / 3;
                nine[1] += slope * a.Y;
                nine[2] += slope * a.Z;
                nine[3] += slope * a.X;
                nine[4] += mean * (2 * a.X * a.Y);
                nine[5] += mean * (2 * a.Y * a.Z);
                nine[6] += mean * ((a.Z * a.Z - 1f / 3) / 2);
                nine[7] += mean * (2 * a.X * a.Z);
                nine[8] += mean * ((a.X * a.X - a.Y * a.Y) / 2);
            }
        }

        static float Along(Vector3 direction, int face) => (face < 2 ? direction.X : face < 4 ? direction.Y : direction.Z) * (1 - 2 * (face & 1));
    }
}
