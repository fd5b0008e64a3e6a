using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace CurvedWorld
{
    /// <summary>
    /// An instance's texels in a page, from its bottom left. Columns and rows are 0 where one texel lights all of it.
    /// </summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct AtlasRect
    {
        /// <summary>The page of an instance that has no texels, and takes its light from the probes.</summary>
        public const ushort NoPage = ushort.MaxValue;

        public readonly ushort Page, Column, Row, Columns, Rows;
    }

    /// <summary>
    /// Where static props are in their lightmaps, for a zone that has an atlas. Any number of threads may read it.
    /// </summary>
    public sealed class AtlasFile
    {
        readonly Container file;
        readonly AtlasRecord record;

        public AtlasFile(IFileSource source, ZoneRecord zone)
        {
            record = zone.Lightmaps.Atlas;
            file = Container.Open(source, record.File, "CWLA");
        }

        /// <summary>One for each of a chunk's instances, or null if it has no pages.</summary>
        public AtlasRect[] ReadRects(PropChunk chunk)
        {
            if (!record.Pages.TryGetValue(chunk.Index, out AtlasPage[] pages))
                return null;
            bool Fits(AtlasRect rect) => rect.Page == AtlasRect.NoPage || rect.Page < pages.Length
                && rect.Column + rect.Columns <= pages[rect.Page].Size.X && rect.Row + rect.Rows <= pages[rect.Page].Size.Y;
            AtlasRect[] rects = file.ReadArray<AtlasRect>("RECT", chunk.Section, chunk.Count);
            return Array.TrueForAll(rects, Fits) ? rects : throw file.Damaged("an instance lies outside its chunk's pages");
        }
    }

    /// <summary>One chunk's light probes.</summary>
    public sealed class ProbeFile
    {
        /// <summary>Probes in a storey, and faces of a probe.</summary>
        public const int Probes = 3, Faces = 6;
        const int StoreySize = 8 + Probes * Faces * 6;

        /// <summary>Columns and rows of stacks, each at least 2.</summary>
        public readonly Int2 Counts;
        /// <summary>Each stack's first storey, row by row from the south-west, and then the number of storeys.</summary>
        public readonly int[] FirstStoreys;
        /// <summary>Each storey's, as logic heights.</summary>
        public readonly float[] Floors, Ceilings;
        /// <summary>RGB at (storey × 3 + probe) × 6 + face, with the faces in Unity's axes: +x, −x, +y, −y, +z, −z.</summary>
        public readonly Vector3[] Light;

        ProbeFile(Cursor cursor)
        {
            Counts = new Int2(cursor.Count(), cursor.Count());
            long stacks = (long)Counts.X * Counts.Y;
            if (Counts.X < 2 || Counts.Y < 2 || stacks > cursor.Remaining / StoreySize)
                throw cursor.Damaged("it has a number of stacks that cannot be");
            FirstStoreys = MemoryMarshal.Cast<byte, int>(cursor.Take(4 * stacks + 4)).ToArray();
            int storeys = FirstStoreys[stacks];
            for (int stack = 0; stack < stacks; stack++)
                if (FirstStoreys[stack] >= FirstStoreys[stack + 1])
                    throw cursor.Damaged("a stack has no storey");
            if (FirstStoreys[0] != 0 || (long)storeys * StoreySize != cursor.Remaining)
                throw cursor.Damaged("its stacks do not add up to its storeys");
            (Floors, Ceilings, Light) = (new float[storeys], new float[storeys], new Vector3[storeys * Probes * Faces]);
            for (int storey = 0; storey < storeys; storey++)
                ReadStorey(cursor, storey);
        }

        /// <summary>For a zone that has probes.</summary>
        public static ProbeFile Read(IFileSource source, ZoneRecord zone, ChunkRecord chunk)
        {
            using Cursor cursor = Container.Open(source, zone.Lightmaps.Probes.Chunks[chunk.Number], "CWLP").Cursor("PROB", 0);
            return new ProbeFile(cursor);
        }

        void ReadStorey(Cursor cursor, int storey)
        {
            (Floors[storey], Ceilings[storey]) = (cursor.Float(), cursor.Float());
            if (!float.IsFinite(Ceilings[storey] - Floors[storey]))
                throw cursor.Damaged("a storey's floor or ceiling is not finite");
            ReadOnlySpan<ushort> halves = MemoryMarshal.Cast<byte, ushort>(cursor.Take(StoreySize - 8));
            foreach (ushort half in halves)
                if (half >= 0x7C00 && half != 0x8000)
                    throw cursor.Damaged("a probe's light is negative or not finite");
            for (int i = 0; i < Probes * Faces; i++)
            {
                int face = 2 * Axes.ToUnity(i % Faces / 2) + i % 2;
                Light[(storey * Probes + i / Faces) * Faces + face] =
                    new Vector3(Widen(halves[3 * i]), Widen(halves[3 * i + 1]), Widen(halves[3 * i + 2]));
            }
        }

        // Small halves are scaled as integers, since some processors take denormal floats for zero.
        static float Widen(ushort half) =>
            (half & 0x7C00) == 0 ? (half & 0x3FF) / 16777216f : BitConverter.Int32BitsToSingle((half << 13) + (127 - 15 << 23));
    }
}
