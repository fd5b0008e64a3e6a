using System;

namespace CurvedWorld
{
    public enum PvsKind { Chunks, Props, Far, Nodes }

    /// <summary>The squares round a view cell that have bits in its record.</summary>
    public sealed class PvsWindow
    {
        public readonly PvsKind Kind;
        /// <summary>Terrain cells along a square; squares from its middle to its sides; and its first bit.</summary>
        public readonly int Side, Radius, Bit;
        /// <summary>Columns and rows of squares on the map, and in the window.</summary>
        public readonly Int2 Count, Width;
        /// <summary>Whether it is the whole map along that axis.</summary>
        public readonly bool WholeX, WholeY;

        internal PvsWindow(Json window, Grid grid, int recordBytes)
        {
            (Kind, Side, Bit) = (window["kind"].Choice<PvsKind>(), window["side"].PowerOfTwo(1 << 25),
                window["bit"].Within(0, int.MaxValue));
            (Count, Width) = (window["count"].Counts(1, int.MaxValue), window["width"].Counts(1, int.MaxValue));
            (WholeX, WholeY, Radius) =
                (window["whole"].Sized(2)[0].Flag, window["whole"][1].Flag, window["radius"].Within(0, 1 << 29));
            var width = new Int2(WholeX ? Count.X : 2 * Radius, WholeY ? Count.Y : 2 * Radius);
            if (Count != grid.SquaresOf(Side) || Width != width || Bit + (long)Width.X * Width.Y > 8L * recordBytes)
                throw window.Damaged("its view cells and windows do not fit together");
        }
    }

    /// <summary>
    /// The .pvs file of a zone that has one. Every window's bits are within a record. Any number of threads may read it.
    /// </summary>
    public sealed class PvsFile
    {
        /// <summary>View cells to a section, along a row.</summary>
        public const int Group = 16;
        const int MostStoreys = 256, MostRecordBytes = 1 << 24;

        /// <summary>The warp that it was baked for, with empty names.</summary>
        public readonly KernelRecord[] Kernels;
        /// <summary>Terrain cells along a view cell; the most records that one has; and the bytes in a record.</summary>
        public readonly int Size, Storeys, RecordBytes;
        /// <summary>How many records were baked.</summary>
        public readonly int BakedCells;
        public readonly Int2 ViewCells;
        /// <summary>Whether the camera must be near the stored ground.</summary>
        public readonly bool FollowsGround;
        /// <summary>Metres over and under that ground; and in plan from the player to the camera.</summary>
        public readonly float EyeHeight, EyeDepth, CameraReach;
        /// <summary>The chunks that must be drawn as chunks, or null for all.</summary>
        public readonly Int2? NearWindow;
        public readonly PvsWindow[] Windows;
        readonly Container file;
        readonly Grid grid;

        public PvsFile(IFileSource source, ZoneRecord zone)
        {
            (file, grid) = (Container.Open(source, zone.Pvs, "CWPV"), zone.Grid);
            Json head = file.ReadJson("HEAD"), wraps = head["wraps"].Sized(2);
            Kernels = head["kernels"].ToArray(kernel => new KernelRecord(kernel));
            (Size, Storeys, RecordBytes) = (head["size"].PowerOfTwo(1 << 25), head["storeys"].Within(0, MostStoreys),
                head["record_bytes"].Within(1, MostRecordBytes));
            (ViewCells, BakedCells, FollowsGround) =
                (head["view_cells"].Counts(1, int.MaxValue), head["baked_cells"].Int, head["follows_ground"].Flag);
            (EyeHeight, EyeDepth, CameraReach) =
                (head["eye_height"].Length, head["eye_depth"].Length, head["camera_reach"].Length);
            NearWindow = head.Optional("near_window")?.Counts(1, int.MaxValue);
            bool fits = head["cells"].Counts(1, int.MaxValue) == grid.Cells && head["chunk_cells"].Int == grid.ChunkCells
                && wraps[0].Flag == grid.WrapsX && wraps[1].Flag == grid.WrapsY && ViewCells == grid.SquaresOf(Size);
            if (!fits || (long)Storeys * ViewCells.Y * GroupsInRow > int.MaxValue)
                throw file.Damaged("its view cells do not fit its zone");
            Windows = head["windows"].ToArray(window => new PvsWindow(window, grid, RecordBytes));
            if (Windows.Length == 0 || Windows[0].Kind != PvsKind.Chunks)
                throw file.Damaged("it has no window of chunks");
        }

        int GroupsInRow => (ViewCells.X - 1) / Group + 1;

        /// <summary>The number of the section that holds a view cell's storey.</summary>
        public int SectionOf(Int2 viewCell, int storey) => (storey * ViewCells.Y + viewCell.Y) * GroupsInRow + viewCell.X / Group;

        /// <summary>How many view cells a section has.</summary>
        public int CellsIn(int section) => Math.Min(Group, ViewCells.X - section % GroupsInRow * Group);

        /// <summary>
        /// A section as it is stored, with its size checked: the ranges, then the records interleaved. Null if none of it
        /// was baked.
        /// </summary>
        public byte[] ReadCells(int section) =>
            file.Has("CELL", section) ? file.ReadArray<byte>("CELL", section, CellsIn(section) * (8 + RecordBytes)) : null;

        /// <summary>
        /// The floor of each of a chunk's cells, row by row: −∞ for none and +∞ for an endless one. Null if it has none at
        /// all.
        /// </summary>
        public float[] ReadFloor(Int2 chunk)
        {
            int section = chunk.Y * grid.ChunkCounts.X + chunk.X;
            if (!grid.Contains(chunk) || !file.Has("FLOR", section))
                return null;
            int count = grid.Extent(chunk).X * grid.Extent(chunk).Y;
            using Cursor cursor = file.Exactly("FLOR", section, 16 + 2 * count);
            double origin = cursor.Double(), step = cursor.Double();
            if (!double.IsFinite(origin + step))
                throw file.Damaged("a floor is not finite");
            ReadOnlySpan<byte> low = cursor.Take(count), high = cursor.Take(count);
            var floors = new float[count];
            for (int cell = 0; cell < count; cell++)
            {
                int value = low[cell] | high[cell] << 8;
                floors[cell] = value == 0 ? float.NegativeInfinity : value == ushort.MaxValue
                    ? float.PositiveInfinity : (float)(origin + step * value);
            }
            return floors;
        }
    }
}
