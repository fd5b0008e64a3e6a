using System;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// The part of a PVS that is round the camera and the player, read ahead on threads, and the camera's record in it.
    /// Points are in logic space. Nothing allocates unless it starts a read.
    /// </summary>
    public sealed class PvsRecords
    {
        const int Kept = 32, Sides = 32;

        public readonly PvsFile File;
        readonly Grid grid;
        readonly Recent<int, byte[][]> groups; // each storey's section, by the first one's number
        readonly Recent<Int2, Ground> grounds;
        readonly int[] windowOf = new int[4 * Sides]; // by kind and log2(side): its place in the file's, plus one
        readonly Int2[] starts;
        (Int2, Int2)? readRound;
        byte[] section;
        int first, stride; // of the record's bytes

        /// <summary>What tells whether a camera over one chunk is in the open.</summary>
        sealed class Ground
        {
            public Samples Samples;
            public float[] Floors;
        }

        /// <summary>Opens a zone's PVS, on any thread. After that, use it only on the main one.</summary>
        public PvsRecords(IFileSource source, ZoneRecord zone, Jobs jobs)
        {
            (File, grid) = (new PvsFile(source, zone), zone.Grid);
            if (!File.Kernels.Select(Unnamed).SequenceEqual(zone.Kernels.Select(Unnamed)))
                throw WorldFormatException.Damaged(source.Describe(zone.Pvs.Path), "it was baked for another warp");
            starts = new Int2[File.Windows.Length];
            for (int at = 0; at < starts.Length; at++)
                windowOf[Key(File.Windows[at].Kind, File.Windows[at].Side)] = at + 1;
            int inStorey = File.SectionOf(default, 1);
            groups = new Recent<int, byte[][]>(jobs, Kept, number => Enumerable.Range(0, File.Storeys).Select(k => File.ReadCells(k * inStorey + number)).ToArray());
            grounds = new Recent<Int2, Ground>(jobs, Kept, index => new Ground
            {
                Floors = File.ReadFloor(index),
                Samples = File.FollowsGround && zone.ChunkAt(index) is ChunkRecord chunk ? new ChunkFile(source, zone, chunk).ReadSamples() : null,
            });
        }

        /// <summary>The view cell and the storey of the record that was last found.</summary>
        public (Int2 Cell, int Storey) View { get; private set; } = (default, -1);

        /// <summary>Who picks the view cell: the player while the camera is within reach of it, else the camera.</summary>
        public Vector3 Stand(Vector3 camera, Vector3? player)
        {
            Vector3 feet = player ?? camera, apart = feet + grid.ShiftTowards(feet, camera) - camera;
            return new Vector2(apart.X, apart.Z).Length() <= File.CameraReach ? feet : camera;
        }

        /// <summary>Looks for the record of a camera and its <see cref="Stand"/>. Null if it is found, and else why not.</summary>
        public string Find(Vector3 camera, Vector3 stand)
        {
            if (!grid.Locate(camera, out Int2 cell, out Vector2 place) || !grid.Locate(stand, out Int2 feet, out _))
                return "The camera or the player is off the map.";
            Int2 chunk = cell.Over(grid.ChunkCells), view = feet.Over(File.Size);
            Ground ground = grounds.Ask(chunk);
            byte[][] storeys = groups.Ask(File.SectionOf(view, 0));
            if (readRound != (cell.Over(File.Size), view))
            {
                readRound = (cell.Over(File.Size), view);
                ReadRound(cell.Over(File.Size));
                ReadRound(view);
            }
            if (ground == null || storeys == null)
                return "The view cell's record is being read.";
            float over = camera.Y - (ground.Samples?.HeightAt(place) ?? float.NaN);
            if (File.FollowsGround && !(over >= -File.EyeDepth && over <= File.EyeHeight))
                return "The camera is too high, under the ground or over a hole.";
            cell -= chunk * grid.ChunkCells;
            if (camera.Y < ground.Floors?[cell.Y * grid.Extent(chunk).X + cell.X])
                return "The camera is in something solid.";
            for (int storey = 0, at = view.X % PvsFile.Group * 8; storey < storeys.Length; storey++)
                if (storeys[storey] is byte[] bytes && BitConverter.ToSingle(bytes, at) <= camera.Y && camera.Y <= BitConverter.ToSingle(bytes, at + 4))
                {
                    Use(view, storey, bytes);
                    return null;
                }
            return "No view cell was baked for the camera.";
        }

        /// <summary>1 if the record that was last found hides a square of <paramref name="side"/> cells, 0 if not, and −1 if it has no bit.</summary>
        internal int Bit(PvsKind kind, int side, Int2 square)
        {
            int number = windowOf[Key(kind, side)] - 1;
            if (number < 0 || section == null || File.Windows[number].Side != side)
                return -1;
            PvsWindow window = File.Windows[number];
            int x = square.X - starts[number].X, y = square.Y - starts[number].Y;
            if (grid.WrapsX && (uint)x >= window.Count.X)
                x = Numbers.Modulo(x, window.Count.X);
            if (grid.WrapsY && (uint)y >= window.Count.Y)
                y = Numbers.Modulo(y, window.Count.Y);
            if ((uint)x >= window.Width.X || (uint)y >= window.Width.Y)
                return -1;
            int bit = window.Bit + y * window.Width.X + x;
            return section[first + (bit >> 3) * stride] >> (bit & 7) & 1;
        }

        void Use(Int2 view, int storey, byte[] bytes)
        {
            if (View == (view, storey))
                return;
            (View, section, stride) = ((view, storey), bytes, File.CellsIn(File.SectionOf(view, storey)));
            first = 8 * stride + view.X % PvsFile.Group;
            for (int at = 0; at < starts.Length; at++)
            {
                PvsWindow window = File.Windows[at];
                Int2 middle = ((view * 2 + new Int2(1, 1)) * File.Size + new Int2(window.Side, window.Side)).Over(2 * window.Side);
                starts[at] = new Int2(window.WholeX ? 0 : middle.X - window.Radius, window.WholeY ? 0 : middle.Y - window.Radius);
            }
        }

        void ReadRound(Int2 middle)
        {
            for (int near = 0; near < 9; near++)
            {
                var offset = new Int2(near % 3 - 1, near / 3 - 1);
                var view = new Int2(OnMap(middle.X + offset.X, 0), OnMap(middle.Y + offset.Y, 1));
                groups.Ask(File.SectionOf(view, 0), ((Vector2)offset).Length());
                grounds.Ask((view * File.Size).Over(grid.ChunkCells), ((Vector2)offset).Length());
            }
        }

        int OnMap(int at, int axis) => grid.Wraps(axis) ? Numbers.Modulo(at, File.ViewCells[axis]) : Math.Clamp(at, 0, File.ViewCells[axis] - 1);

        // A float's exponent is the logarithm, which .NET Standard has no other quick way to.
        static int Key(PvsKind kind, int side) => (int)kind * Sides + ((BitConverter.SingleToInt32Bits(side) >> 23) - 127 & Sides - 1);

        static string Unnamed(KernelRecord kernel) => string.Join(",", kernel.Fields.Members
            .Where(field => field.Key != "name").Select(field => field.Key + field.Value).OrderBy(text => text, StringComparer.Ordinal));
    }
}
