using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Text;
using static System.Buffers.Binary.BinaryPrimitives;

namespace CurvedWorld
{
    /// <summary>
    /// What is explored, as bytes for a saved game: a CRC-32 of the rest, then one gzip member. In that, each zone
    /// has three 32-bit numbers (its name's CRC-32, its columns and its rows) and a byte for each cell.
    /// </summary>
    public static class FogSaves
    {
        const int HeaderSize = 12;

        public static byte[] Write(IReadOnlyList<FogField> fields)
        {
            var stream = new MemoryStream();
            stream.Write(new byte[4], 0, 4);
            using (var deflater = new GZipStream(stream, CompressionMode.Compress))
                foreach (FogField field in fields)
                {
                    byte[] explored = field.States.ToArray();
                    for (int cell = 0; cell < explored.Length; cell++)
                        explored[cell] = Math.Min(explored[cell], (byte)FogState.Explored);
                    deflater.Write(Header(field), 0, HeaderSize);
                    deflater.Write(explored, 0, explored.Length);
                }
            byte[] saved = stream.ToArray();
            WriteUInt32LittleEndian(saved, Crc32.Of(saved.AsSpan(4)));
            return saved;
        }

        /// <summary>Puts back what was saved. Damaged bytes, or those of other grids, give false and change nothing.</summary>
        public static bool Read(byte[] saved, IReadOnlyList<FogField> fields)
        {
            if (saved == null || saved.Length < 4 || ReadUInt32LittleEndian(saved) != Crc32.Of(saved.AsSpan(4)))
                return false;
            var starts = new int[fields.Count + 1];
            for (int at = 0; at < fields.Count; at++)
                starts[at + 1] = checked(starts[at] + HeaderSize + fields[at].Cells.Count);
            var bytes = new byte[starts[fields.Count]];
            using var inflater = new GZipStream(new MemoryStream(saved, 4, saved.Length - 4), CompressionMode.Decompress);
            if (!Container.Inflate(inflater, bytes, bytes.Length))
                return false;
            for (int at = 0; at < fields.Count; at++)
                if (!bytes.AsSpan(starts[at], HeaderSize).SequenceEqual(Header(fields[at])))
                    return false;
            for (int at = 0; at < fields.Count; at++)
                fields[at].SetExplored(bytes.AsSpan(starts[at] + HeaderSize));
            return true;
        }

        static byte[] Header(FogField field)
        {
            var header = new byte[HeaderSize];
            WriteUInt32LittleEndian(header, Crc32.Of(Encoding.UTF8.GetBytes(field.Name)));
            WriteInt32LittleEndian(header.AsSpan(4), field.Cells.Size.X);
            WriteInt32LittleEndian(header.AsSpan(8), field.Cells.Size.Y);
            return header;
        }
    }
}
