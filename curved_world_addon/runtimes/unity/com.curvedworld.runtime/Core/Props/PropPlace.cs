using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Text.RegularExpressions;

namespace CurvedWorld
{
    /// <summary>An instance of a prop, or a marker: where the game may put something of its own.</summary>
    public sealed class PropPlace
    {
        /// <summary>Null at a marker that is no prop.</summary>
        public readonly Prop Prop;
        /// <summary>Null for an instance that has no custom properties of its own.</summary>
        public readonly Marker Marker;
        /// <summary>From its own space to logic space.</summary>
        public readonly Matrix4x4 Matrix;
        /// <summary>In logic space.</summary>
        public readonly Vector3 Anchor;

        public PropPlace(Marker marker) => (Marker, Matrix, Anchor) = (marker, marker.Matrix, marker.Anchor);

        internal PropPlace(PropsFile file, PropInstances instances, PropBatch batch, int instance)
        {
            (Prop, Matrix, Anchor) = (file.Props[batch.Prop], instances.Matrices[instance], instances.Anchors[instance]);
            Marker = instances.Markers[instance] < 0 ? null : file.ReadMarkers()[instances.Markers[instance]];
        }

        /// <summary>The object's name, or else the prop's.</summary>
        public string Name => Marker?.Name ?? Prop.Name;

        /// <summary>A record of custom properties.</summary>
        public Json Properties => Marker?.Properties ?? Prop.Properties;

        /// <summary>An empty marks a place on the flat level, but what is put there must be seen on the drawn one.</summary>
        public Follow Follow => Prop?.Follow ?? (Marker.Kind == MarkerKind.Empty && Marker.Follow == Follow.None ? Follow.Rigid : Marker.Follow);
    }

    /// <summary>Finding things by the names that they have in Blender.</summary>
    public static class PropNames
    {
        /// <summary>Without Blender's ".001".</summary>
        public static string Plain(string name) => Regex.Replace(name, @"\.[0-9]{3,}\z", "");

        /// <summary>
        /// Whether a custom property has a value: text, a flag or any kind of number. Null stands for any value.
        /// The keys "name", "id", "kind" and "parent" also match those fields.
        /// </summary>
        public static bool Matches(this Marker marker, string key, object value)
        {
            if (value is Enum)
                value = value.ToString().ToLowerInvariant();
            string field = key switch { "name" => marker.Name, "id" => marker.Id, "parent" => marker.Parent, "kind" => marker.Kind.ToString().ToLowerInvariant(), _ => null };
            if (field != null && (value == null || field.Equals(value) || key == "name" && Plain(field).Equals(value)))
                return true;
            Json own = marker.Properties.Optional(key);
            return own != null && value switch
            {
                null => true,
                string text => own.Kind == JsonKind.Text && own.Text == text,
                bool flag => own.Kind == JsonKind.Flag && own.Flag == flag,
                float number => own.Kind == JsonKind.Number && (float)own.Number == number,
                IConvertible number => own.Kind == JsonKind.Number && own.Number == number.ToDouble(null),
                _ => false,
            };
        }

        /// <summary>A warning, with the nearest name, for each of a table's that the export lacks.</summary>
        public static IEnumerable<string> Unknown(string table, IEnumerable<string> names, ICollection<string> known) =>
            from name in names
            where !known.Contains(name)
            let nearest = known.OrderByDescending(other => Likeness(name, other)).FirstOrDefault()
            select $"The map's {table} have \"{name}\", but the export has no such name." + (nearest == null ? "" : $" The nearest is \"{nearest}\".");

        /// <summary>Dice's coefficient over pairs of letters.</summary>
        static float Likeness(string a, string b) => 2f * Pairs(a).Intersect(Pairs(b)).Count() / (a.Length + b.Length + 2);

        static IEnumerable<(char, char)> Pairs(string name) => (" " + name).ToLowerInvariant().Zip(name.ToLowerInvariant() + " ", (first, second) => (first, second));
    }
}
