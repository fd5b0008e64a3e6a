using System;
using System.Numerics;

namespace CurvedWorld
{
    public enum LampKind { Point, Spot, Area, Sun }

    /// <summary>A light's marker in URP's units, where an intensity of 1 gives a white surface a radiance of 1 from a metre away.</summary>
    public sealed class Lamp
    {
        /// <summary>One with no range of its own ends where its light falls to this.</summary>
        const float Faintest = 0.01f;
        const float WidestCone = 170;

        public readonly LampKind Kind;
        /// <summary>Linear.</summary>
        public readonly Vector3 Colour;
        public readonly float Intensity, Range;
        /// <summary>In degrees, across the whole cone and across its even middle. An area lamp is a wide spot.</summary>
        public readonly float Cone, InnerCone;
        public readonly bool CastsShadows;

        public Lamp(Marker marker)
        {
            Json data = marker.Data;
            (Kind, Colour, CastsShadows) = (data["type"].Choice<LampKind>(), data["colour"].Triple, data.Optional("shadow")?.Flag ?? false);
            Intensity = Math.Max(data["energy"].Float, 0) / MathF.PI / Kind switch { LampKind.Sun => 1, LampKind.Area => MathF.PI, _ => 4 * MathF.PI };
            Range = data.Optional("range")?.Length ?? MathF.Sqrt(Intensity / Faintest);
            Cone = Math.Min((data.Optional("cone")?.Length ?? MathF.PI) * 180 / MathF.PI, WidestCone);
            InnerCone = Cone * (1 - (data.Optional("blend")?.Length ?? 1));
        }

        /// <summary>Whether a zone's lightmaps hold its light already.</summary>
        public bool IsBakedIn(ZoneRecord zone) => zone.Lightmaps != null && (Kind != LampKind.Sun || !zone.Lightmaps.IsIndirect);
    }
}
