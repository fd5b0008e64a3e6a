using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// A zone's warp, from logic space to where things are drawn, in Unity's axes. Any thread may read it, and one may
    /// change it: a reader on another thread should look at <see cref="Revision"/> before and after.
    /// </summary>
    public sealed class ZoneWarp
    {
        /// <summary>A texture has a line for each.</summary>
        public const int MostKernels = 1024;

        public readonly Grid Grid;
        /// <summary>Whether its whole-level kernels are centred on the player.</summary>
        public readonly bool IsFollowing;

        readonly Kernel[] kernels;
        readonly double[] numbers;
        bool enabled = true;
        int flushed;

        public ZoneWarp(ZoneRecord zone) : this(zone.Kernels, zone.Grid, zone.Following != null) { }

        /// <summary>The kernels are in the order of world.json.</summary>
        public ZoneWarp(IReadOnlyList<KernelRecord> records, Grid grid, bool isFollowing)
        {
            (Grid, IsFollowing) = (grid, isFollowing);
            if (records.Count > MostKernels)
                throw records[0].Fields.Damaged($"a zone has over {MostKernels} kernels");
            kernels = records.Select((record, at) => new Kernel(record, records.Take(at + 1).Count(r => r.Kind == record.Kind))).ToArray();
            numbers = new double[(kernels.Length + 1) * WarpTable.Width];
            WriteLaps();
            Reset();
            flushed = Revision;
        }

        /// <summary>The warp is not what it was, so bounds are stale. <see cref="Flush"/> raises it.</summary>
        public event Action Changed;

        /// <summary>Off, everything is drawn flat, where it is in logic space.</summary>
        public bool Enabled
        {
            get => enabled;
            set
            {
                if (value == enabled)
                    return;
                enabled = value;
                Touch();
            }
        }

        /// <summary>Whether it is the warp that bounds, PVS and warped colliders were built for.</summary>
        public bool IsBaked { get; private set; }
        /// <summary>Whether copies round a loop are drawn apart. Otherwise they coincide, and one is enough.</summary>
        public bool Repeats => !IsBaked;
        /// <summary>Goes up with each change.</summary>
        public int Revision { get; private set; }
        /// <summary>All of the warp as it is now, to copy into a NativeArray or a texture.</summary>
        public ReadOnlySpan<double> Numbers => numbers;
        public WarpTable Table => new WarpTable(numbers);

        /// <inheritdoc cref="WarpTable.Warp"/>
        public Vector3 Warp(Vector3 logic) => Table.Warp(logic);
        /// <inheritdoc cref="WarpTable.Unwarp"/>
        public Vector3 Unwarp(Vector3 warped, Vector3 near) => Table.Unwarp(warped, near);
        /// <inheritdoc cref="WarpTable.Slopes"/>
        public Matrix4x4 Slopes(Vector3 logic) => Table.Slopes(logic);
        /// <inheritdoc cref="WarpTable.Up"/>
        public Vector3 Up(Vector3 logic) => Table.Up(logic);
        /// <inheritdoc cref="WarpTable.Tangent"/>
        public Vector3 Tangent(Vector3 logic, Vector3 direction) => Table.Tangent(logic, direction);
        /// <inheritdoc cref="WarpTable.Normal"/>
        public Vector3 Normal(Vector3 logic, Vector3 normal) => Table.Normal(logic, normal);
        /// <inheritdoc cref="WarpTable.Frame"/>
        public Matrix4x4 Frame(Vector3 logic) => Table.Frame(logic);
        /// <inheritdoc cref="WarpTable.Bounds"/>
        public Box Bounds(Box logic) => Table.Bounds(logic);

        /// <summary>A number of the kernel with a name in Blender, or a prefix such as "bend_1".</summary>
        public double Get(string kernel, string field)
        {
            Kernel found = Named(kernel);
            string stored = Stored(found, field);
            return stored == field ? found[stored] : 1 / found[stored];
        }

        /// <summary>Changes a kernel's number. "curvature" is 1 / radius, and can pass through 0, which is flat.</summary>
        /// <exception cref="ArgumentException">There is no such kernel or field, or it cannot have that value.</exception>
        public void Set(string kernel, string field, double value)
        {
            Kernel found = Named(kernel);
            string stored = Stored(found, field);
            double number = stored == field ? value : Math.Clamp(1 / value, -Kernel.MostRadius, Kernel.MostRadius);
            if (!Kernel.Allows(stored, number))
                throw new ArgumentException(
                    $"The {field} of \"{kernel}\" cannot be {value}. Radii run from 1 mm to 1e9 m of either sign, and other lengths are positive.");
            if (found[stored] == number)
                return;
            for (int at = 0; at < kernels.Length; at++)
                if (kernels[at].IsImageOf(found))
                {
                    kernels[at][stored] = number;
                    Write(at);
                }
            Touch();
        }

        /// <summary>A kernel's centre, in logic space.</summary>
        public Vector3 GetCentre(string kernel) => (Vector3)Named(kernel).Centre;

        /// <summary>Moves a kernel's centre to a logic point.</summary>
        public void SetCentre(string kernel, Vector3 logic)
        {
            if (!float.IsFinite(logic.LengthSquared()))
                throw new ArgumentException($"The centre of \"{kernel}\" cannot be {logic}. Give a finite point.");
            Vector3 centre = Axes.ToBlender(logic);
            Set(kernel, "centre_x", centre.X);
            Set(kernel, "centre_y", centre.Y);
            Set(kernel, "centre_z", centre.Z);
        }

        /// <summary>Puts every number back as it was built.</summary>
        public void Reset()
        {
            for (int at = 0; at < kernels.Length; at++)
            {
                kernels[at].Reset();
                Write(at);
            }
            Touch();
        }

        /// <summary>Centres a following zone's whole-level kernels on a logic point, each at its own height.</summary>
        public void Follow(Vector3 logic)
        {
            if (!IsFollowing || !float.IsFinite(logic.LengthSquared()))
                return;
            for (int at = 0; at < kernels.Length; at++)
            {
                Double3 centre = kernels[at].Centre;
                if (kernels[at].IsLocal || (centre.x == logic.X && centre.z == logic.Z))
                    continue;
                kernels[at].Centre = new Double3(logic.X, centre.y, logic.Z);
                Write(at);
                Touch();
            }
        }

        /// <summary>Raises <see cref="Changed"/> if anything has changed since the last call, and says whether it had.</summary>
        public bool Flush()
        {
            if (flushed == Revision)
                return false;
            flushed = Revision;
            Changed?.Invoke();
            return true;
        }

        void Write(int at) => kernels[at].Write(numbers.AsSpan((at + 1) * WarpTable.Width, WarpTable.Width));

        void WriteLaps()
        {
            Vector3 corner = Axes.ToBlender(Grid.ToLogic(0, 0, 0));
            var values = new Dictionary<string, double> { ["origin_x"] = corner.X, ["origin_y"] = corner.Y };
            for (int axis = 0; axis < 2; axis++)
            {
                Vector3 lap = Grid.Wraps(axis) ? Grid.LapShift(new Int2(1 - axis, axis)) : default;
                ((Double3)lap).Write(numbers, WarpTable.LapsAt + 4 * axis);
                (values[$"lap_{axis}_x"], values[$"lap_{axis}_y"]) = (Axes.ToBlender(lap).X, Axes.ToBlender(lap).Y);
            }
            Printed.PrepareLap(values, numbers.AsSpan(KernelLine.ConstantsAt));
        }

        void Touch()
        {
            int domes = 0;
            while (enabled && domes < kernels.Length && kernels[domes].IsDome)
                domes++;
            (numbers[WarpTable.CountAt], numbers[WarpTable.DomesAt]) = (enabled ? kernels.Length : 0, domes);
            bool isBaked = enabled && !IsFollowing;
            foreach (Kernel kernel in kernels)
                isBaked &= kernel.IsAsBuilt;
            IsBaked = isBaked;
            Revision++;
        }

        Kernel Named(string name)
        {
            foreach (Kernel kernel in kernels)
                if (kernel.Prefix == name)
                    return kernel;
            foreach (Kernel kernel in kernels)
                if (kernel.Name == name)
                    return kernel;
            throw new ArgumentException(
                $"The zone has no kernel \"{name}\". Use its name in Blender, or one of: {string.Join(", ", kernels.Select(k => k.Prefix))}.");
        }

        static string Stored(Kernel kernel, string field)
        {
            string stored = field switch
            {
                "curvature" => "radius",
                "major_curvature" => "major_radius",
                "minor_curvature" => "minor_radius",
                _ => field,
            };
            return kernel.Has(stored) ? stored : throw new ArgumentException(
                $"\"{kernel.Prefix}\" was built with no {field} to change. It has: {string.Join(", ", kernel.Fields)}.");
        }
    }
}
