using System;
using System.IO;
using System.IO.Compression;
using System.Numerics;
using static System.Buffers.Binary.BinaryPrimitives;

namespace CurvedWorld
{
    /// <summary>
    /// Decodes the PNG files that a build writes, on any thread: 8-bit grey, RGB or RGBA, not interlaced. An optimiser may
    /// have changed their filters. Authors' own textures are copied as they are, and may be of other kinds.
    /// </summary>
    public static class Png
    {
        /// <summary>Unity's largest texture.</summary>
        public const int LargestSide = 16384;
        const ulong Signature = 0x89504E470D0A1A0A;
        const uint Header = 0x49484452, Data = 0x49444154, End = 0x49454E44;
        const int AfterHeader = 33;

        /// <summary>Grey has one channel. RGB gains an alpha of 255.</summary>
        public static ImageData Read(IFileSource source, FileRecord record, Mipmaps mipmaps) =>
            Decode(source.ReadAll(record), source.Describe(record.Path), mipmaps);

        /// <summary>Whether a file's header is that of a kind that <see cref="Decode"/> reads.</summary>
        public static bool CanDecode(ReadOnlySpan<byte> file) =>
            file.Length >= AfterHeader && ReadUInt64BigEndian(file) == Signature && ReadUInt32BigEndian(file.Slice(12)) == Header
            && file[24] == 8 && ChannelsOf(file[25]) > 0 && (file[26] | file[27] | file[28]) == 0;

        /// <summary>The same as <see cref="Read"/> for bytes at hand. <paramref name="name"/> is for messages.</summary>
        public static ImageData Decode(byte[] file, string name, Mipmaps mipmaps)
        {
            if (!CanDecode(file))
                throw WorldFormatException.Damaged(name, "it is not an 8-bit grey, RGB or RGBA PNG image");
            int width = ReadInt32BigEndian(file.AsSpan(16)), height =
                ReadInt32BigEndian(file.AsSpan(20)), channels = ChannelsOf(file[25]);
            if (Math.Min(width, height) < 1 || Math.Max(width, height) > LargestSide)
                throw WorldFormatException.Damaged(name, $"it is not from 1 to {LargestSide} pixels a side");
            using var packed = new Rented<byte>(file.Length);
            int packedSize = JoinData(file, name, packed.Array), stride = 1 + width * channels;
            if (packedSize < 2 || stride * height > (long)packedSize * Container.BestRatio)
                throw WorldFormatException.Damaged(name, "it has too little data for its size");

            // .NET Standard has no zlib stream, so its two-byte header is skipped. The chunks' CRCs stand in for its checksum.
            using var lines = new Rented<byte>(stride * height);
            using var inflater = new DeflateStream(new MemoryStream(packed.Array, 2, packedSize - 2), CompressionMode.Decompress);
            if (!Container.Inflate(inflater, lines.Array, lines.Length))
                throw WorldFormatException.Damaged(name, "its data does not inflate to its size");
            var image = new ImageData(width, height, channels == 1 ? 1 : 4, mipmaps != Mipmaps.None);
            for (int row = 0, size = width * image.Channels; row < height; row++)
            {
                if (!Unfilter(lines.Array, row * stride, stride, channels))
                    throw WorldFormatException.Damaged(name, "a row has an unknown filter");
                Copy(lines.Span.Slice(row * stride + 1, stride - 1), image.Pixels.AsSpan((height - 1 - row) * size, size));
            }
            image.FillMipmaps(mipmaps == Mipmaps.Srgb);
            return image;
        }

        static int ChannelsOf(byte colourType) => colourType switch { 0 => 1, 2 => 3, 6 => 4, _ => 0 };

        /// <summary>Checks every chunk, and joins those of data. Gives their size.</summary>
        static int JoinData(ReadOnlySpan<byte> file, string name, byte[] into)
        {
            for (int at = 8, done = 0; ;)
            {
                if (file.Length - at < 12 || ReadUInt32BigEndian(file.Slice(at)) > file.Length - at - 12)
                    throw WorldFormatException.Damaged(name, "it is cut short");
                int size = ReadInt32BigEndian(file.Slice(at));
                if (Crc32.Of(file.Slice(at + 4, size + 4)) != ReadUInt32BigEndian(file.Slice(at + 8 + size)))
                    throw WorldFormatException.Damaged(name, "it fails its checksum");
                uint tag = ReadUInt32BigEndian(file.Slice(at + 4));
                if (tag == End)
                    return done;
                if (tag == Data)
                {
                    file.Slice(at + 8, size).CopyTo(into.AsSpan(done));
                    done += size;
                }
                at += 12 + size;
            }
        }

        /// <summary>Restores in place the row whose filter is at <paramref name="start"/>.</summary>
        static bool Unfilter(byte[] lines, int start, int stride, int channels)
        {
            int filter = lines[start], at = start + 1, end = start + stride;
            if (filter == 2 && start > 0)
            {
                for (; Vector.IsHardwareAccelerated && at + Vector<byte>.Count <= end; at += Vector<byte>.Count)
                    (new Vector<byte>(lines, at) + new Vector<byte>(lines, at - stride)).CopyTo(lines, at);
                for (; at < end; at++)
                    lines[at] += lines[at - stride];
            }
            for (; filter != 0 && at < end; at++)
            {
                bool hasLeft = at - channels > start;
                int left = hasLeft ? lines[at - channels] : 0, above = start > 0 ? lines[at - stride] : 0;
                lines[at] += (byte)(filter switch
                {
                    1 => left,
                    2 => above,
                    3 => (left + above) / 2,
                    _ => Paeth(left, above, hasLeft && start > 0 ? lines[at - stride - channels] : 0),
                });
            }
            return filter <= 4;
        }

        static int Paeth(int left, int above, int corner)
        {
            int toLeft = Math.Abs(above - corner), toAbove =
                Math.Abs(left - corner), toCorner = Math.Abs(left + above - 2 * corner);
            return toLeft <= toAbove && toLeft <= toCorner ? left : toAbove <= toCorner ? above : corner;
        }

        static void Copy(ReadOnlySpan<byte> line, Span<byte> into)
        {
            if (line.Length == into.Length)
                line.CopyTo(into);
            else
                for (int from = 0, to = 0; from < line.Length; from += 3, to += 4)
                    (into[to], into[to + 1], into[to + 2], into[to + 3]) =
                        (line[from], line[from + 1], line[from + 2], byte.MaxValue);
        }
    }
}
