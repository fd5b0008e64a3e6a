using System;
using System.Collections.Generic;
using System.Linq;

namespace CurvedWorld
{
    /// <summary>A kernel's numbers, as built and as the game has changed them. They are in Blender's axes.</summary>
    sealed class Kernel
    {
        public const double LeastRadius = 1e-3, MostRadius = 1e9;
        /// <summary>Where a Bend with no end has one.</summary>
        const double OutOfReach = 1e12;

        /// <summary>What the author called it, and what code may: bend_1.</summary>
        public readonly string Name, Prefix;
        /// <summary>Whether it shapes one part of the level, so that it never follows the player.</summary>
        public readonly bool IsLocal;
        public readonly string[] Fields;

        readonly string kind, side;
        readonly Dictionary<string, double> built = new Dictionary<string, double>(), values = new Dictionary<string, double>();
        readonly Double3 shift;

        public Kernel(KernelRecord record, int numberOfItsKind)
        {
            Json json = record.Fields;
            (kind, Name, Prefix) = (record.Kind, record.Name, $"{record.Kind}_{numberOfItsKind}");
            var fields = kind switch
            {
                "bend" => new List<string> { "radius", "start", "ease" },
                "spherify" => new List<string> { "radius" },
                "torus" => new List<string> { "major_radius", "minor_radius" },
                _ => throw json.Damaged($"\"{kind}\" is no kind of kernel that this package knows"),
            };
            side = kind == "bend" ? json["side"].Text : "both";
            if (side != "both" && side != "forward" && side != "backward")
                throw json.Damaged($"a Bend has no side \"{side}\"");
            string limit = kind == "bend" ? "end" : "range";
            IsLocal = kind != "torus" && json.Optional(limit) != null;
            if (IsLocal)
                fields.Add(limit);
            foreach (string field in fields.Append("heading").Append("roll"))
                built[field] = json[field].Number;
            for (int axis = 0; axis < 3; axis++)
                built["centre_" + "xyz"[axis]] = json["centre"][axis].Number;
            Fields = built.Keys.ToArray();
            foreach (string field in Fields)
                if (!Allows(field, built[field]))
                    throw json.Damaged($"a kernel's {field} cannot be {built[field]}");
            shift = new Double3(json["shift"][0].Number, json["shift"][2].Number, json["shift"][1].Number);
            values["end"] = OutOfReach;
            Reset();
        }

        public bool IsDome => kind == "spherify" && IsLocal;

        public bool IsAsBuilt => Matches(values);

        /// <summary>In Unity's axes.</summary>
        public Double3 Centre
        {
            get => new Double3(values["centre_x"], values["centre_z"], values["centre_y"]);
            set => (values["centre_x"], values["centre_z"], values["centre_y"]) = (value.x, value.y, value.z);
        }

        public double this[string field]
        {
            get => values[field];
            set => values[field] = value;
        }

        public bool Has(string field) => built.ContainsKey(field);

        /// <summary>Whether it is the other, or that dome's image across a seam.</summary>
        public bool IsImageOf(Kernel other) => other == this || (IsDome && other.IsDome && Matches(other.built));

        public static bool Allows(string field, double value)
        {
            if (field.EndsWith("radius", StringComparison.Ordinal))
                return Math.Abs(value) >= LeastRadius && Math.Abs(value) <= MostRadius;
            return Math.Abs(value) < OutOfReach && field switch
            {
                "start" or "ease" or "end" => value >= 0,
                "range" => value > 0,
                _ => true,
            };
        }

        public void Reset()
        {
            foreach (string field in Fields)
                values[field] = built[field];
        }

        public void Write(Span<double> line)
        {
            Form form = kind switch
            {
                "torus" => Form.Torus,
                "spherify" => IsLocal ? Form.Dome : Form.Planet,
                _ when side != "both" => Form.ForwardArcs,
                _ => IsLocal || values["start"] + values["ease"] > 0 ? Form.Arcs : Form.Bend,
            };
            Double3 ahead = Printed.Turn(values, out Double3 right, out Double3 up);
            var turn = new Basis(right, up, side == "backward" ? ahead * -1 : ahead);
            KernelLine.Write(line, form, Centre + shift, turn, IsDome ? values["range"] : KernelLine.Everywhere);
            Printed.Prepare(form, values, line.Slice(KernelLine.ConstantsAt));
        }

        bool Matches(Dictionary<string, double> others)
        {
            foreach (string field in Fields)
                if (others[field] != built[field])
                    return false;
            return true;
        }
    }
}
