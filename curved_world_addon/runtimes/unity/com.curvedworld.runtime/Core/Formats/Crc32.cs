using System;
using System.Runtime.InteropServices;

namespace CurvedWorld
{
    /// <summary>The CRC-32 of gzip and PNG, eight bytes at a time.</summary>
    public static class Crc32
    {
        // Entry 256 × k + b is the remainder of the byte b followed by k zeros.
        static readonly uint[] Table = MakeTable();

        /// <summary>The checksum of some bytes, carrying on from that of those before them.</summary>
        public static uint Of(ReadOnlySpan<byte> bytes, uint before = 0)
        {
            uint[] table = Table;
            uint crc = ~before;
            foreach (ulong word in MemoryMarshal.Cast<byte, ulong>(bytes))
            {
                uint low = (uint)word ^ crc, high = (uint)(word >> 32);
                crc = table[768 + (high & 255)] ^ table[512 + (high >> 8 & 255)] ^ table[256 + (high >> 16 & 255)] ^ table[high >> 24]
                    ^ (table[1792 + (low & 255)] ^ table[1536 + (low >> 8 & 255)]) ^ (table[1280 + (low >> 16 & 255)] ^ table[1024 + (low >> 24)]);
            }
            foreach (byte value in bytes.Slice(bytes.Length & ~7))
                crc = table[(crc ^ value) & 255] ^ crc >> 8;
            return ~crc;
        }

        static uint[] MakeTable()
        {
            var table = new uint[2048];
            for (uint entry = 0; entry < table.Length; entry++)
            {
                uint remainder = entry < 256 ? entry : table[entry - 256];
                for (int bit = 0; bit < 8; bit++)
                    remainder = remainder >> 1 ^ (remainder & 1) * 0xEDB88320;
                table[entry] = remainder;
            }
            return table;
        }
    }
}
