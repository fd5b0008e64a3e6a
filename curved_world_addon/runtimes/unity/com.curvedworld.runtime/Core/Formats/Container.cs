using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Runtime.InteropServices;
using static System.Buffers.Binary.BinaryPrimitives;

namespace CurvedWorld
{
    /// <summary>
    /// The frame round every binary file: a checked table of gzip sections. Any number of threads may read one.
    /// </summary>
    public sealed class Container
    {
        const int HeaderSize = 20, EntrySize = 28, MostSections = 1 << 22;
        /// <summary>Deflate cannot pack more bytes than this into one.</summary>
        internal const int BestRatio = 1032;

        /// <summary>What messages call the file.</summary>
        public readonly string Name;
        readonly IFile file;
        readonly Dictionary<long, Entry> entries = new Dictionary<long, Entry>();

        struct Entry
        {
            public long Offset;
            public int StoredSize, Size;
            public uint Checksum;
        }

        Container(string name, IFile file) => (Name, this.file) = (name, file);

        /// <summary>Reads the table, and checks it against the four-letter magic and the record's checksum.</summary>
        public static Container Open(IFileSource source, FileRecord record, string magic)
        {
            var container = new Container(source.Describe(record.Path), source.Open(record.Path));
            container.ReadTable(magic, record.Checksum);
            return container;
        }

        public bool Has(string tag, int number = 0) => entries.ContainsKey(Key(Code(tag), number));

        /// <summary>A section's inflated size.</summary>
        public int SizeOf(string tag, int number = 0) => Find(tag, number).Size;

        /// <summary>A section in an array of its own.</summary>
        public byte[] Read(string tag, int number = 0)
        {
            var bytes = new byte[SizeOf(tag, number)];
            Read(tag, number, bytes);
            return bytes;
        }

        /// <summary>Inflates a section into the start of a buffer that has room, and gives its size.</summary>
        public int Read(string tag, int number, byte[] into)
        {
            Entry entry = Find(tag, number);
            using var stored = new Rented<byte>(entry.StoredSize);
            file.Read(entry.Offset, stored.Span);
            // Not every runtime's GZipStream checks its own CRC.
            if (Crc32.Of(stored.Span) != entry.Checksum)
                throw Damaged($"section {tag} {number} fails its checksum");
            using var inflater = new GZipStream(new MemoryStream(stored.Array, 0, entry.StoredSize), CompressionMode.Decompress);
            if (!Inflate(inflater, into, entry.Size))
                throw Damaged($"section {tag} {number} does not inflate to its stated {entry.Size} bytes");
            return entry.Size;
        }

        /// <summary>A section that is exactly <paramref name="count"/> values. Any other size is refused unread.</summary>
        public T[] ReadArray<T>(string tag, int number, long count) where T : struct
        {
            using Cursor cursor = Exactly(tag, number, count * Marshal.SizeOf<T>());
            return MemoryMarshal.Cast<byte, T>(cursor.Take(cursor.Remaining)).ToArray();
        }

        /// <summary>The exception for a problem with this file.</summary>
        public WorldFormatException Damaged(string problem) => WorldFormatException.Damaged(Name, problem);

        internal Json ReadJson(string tag)
        {
            RequireAtMost(tag, 0, Json.MostBytes);
            return Json.Parse(Read(tag), Name);
        }

        internal Cursor Exactly(string tag, int number, long size) =>
            SizeOf(tag, number) == size ? Cursor(tag, number) : throw Damaged($"section {tag} {number} has the wrong size");

        internal Cursor Cursor(string tag, int number, long mostBytes = Files.MostBytes)
        {
            RequireAtMost(tag, number, mostBytes);
            var bytes = new Rented<byte>(SizeOf(tag, number));
            Read(tag, number, bytes.Array);
            return new Cursor(this, bytes);
        }

        /// <summary>Whether a stream holds exactly <paramref name="size"/> bytes. No more than one other is inflated.</summary>
        internal static bool Inflate(Stream inflater, byte[] into, int size)
        {
            try
            {
                for (int done = 0, count; done < size; done += count)
                    if ((count = inflater.Read(into, done, size - done)) == 0)
                        return false;
                return inflater.ReadByte() < 0;
            }
            catch (Exception error) when (error is InvalidDataException || error is IOException)
            {
                return false;
            }
        }

        void RequireAtMost(string tag, int number, long mostBytes)
        {
            if (SizeOf(tag, number) > mostBytes)
                throw Damaged($"section {tag} {number} has over {mostBytes} bytes");
        }

        void ReadTable(string magic, uint? expected)
        {
            Span<byte> header = stackalloc byte[HeaderSize];
            if (file.Length < HeaderSize + 4)
                throw Damaged($"it is truncated to {file.Length} bytes");
            file.Read(0, header);
            if (ReadUInt32LittleEndian(header) != Code(magic))
                throw Damaged($"it does not start with {magic}");
            WorldFormatException.RequireReadable(Name, ReadUInt32LittleEndian(header.Slice(4)));
            ulong size = ReadUInt64LittleEndian(header.Slice(8));
            if (size != (ulong)file.Length)
                throw Damaged($"it is {(size > (ulong)file.Length ? "truncated" : "padded")} to {file.Length} bytes, and should have {size}");
            long count = ReadUInt32LittleEndian(header.Slice(16));
            if (count > MostSections || HeaderSize + count * EntrySize + 4 > file.Length)
                throw Damaged("its table is longer than it can be");

            int tableSize = (int)count * EntrySize;
            using var table = new Rented<byte>(tableSize + 4);
            file.Read(HeaderSize, table.Span);
            uint checksum = Crc32.Of(table.Span.Slice(0, tableSize), Crc32.Of(header));
            if (checksum != ReadUInt32LittleEndian(table.Span.Slice(tableSize)))
                throw Damaged("its table fails its checksum");
            if (expected.HasValue && checksum != expected)
                throw Damaged("it comes from another build than world.json does");
            for (int at = 0; at < tableSize; at += EntrySize)
                AddEntry(table.Span.Slice(at, EntrySize));
        }

        void AddEntry(ReadOnlySpan<byte> bytes)
        {
            long offset = ReadInt64LittleEndian(bytes.Slice(8));
            long stored = ReadUInt32LittleEndian(bytes.Slice(16)), size = ReadUInt32LittleEndian(bytes.Slice(20));
            if (offset < 0 || offset > file.Length - stored)
                throw Damaged("a section lies outside it");
            if (Math.Max(stored, size) > Files.MostBytes || size > stored * BestRatio)
                throw Damaged("a section is larger than it can be");
            entries[Key(ReadUInt32LittleEndian(bytes), ReadInt32LittleEndian(bytes.Slice(4)))] = new Entry
            {
                Offset = offset, StoredSize = (int)stored, Size = (int)size, Checksum = ReadUInt32LittleEndian(bytes.Slice(24)),
            };
        }

        Entry Find(string tag, int number) =>
            entries.TryGetValue(Key(Code(tag), number), out Entry entry)
                ? entry : throw Damaged($"it has no section {tag} {number}");

        static uint Code(string tag) => (uint)(tag[0] | tag[1] << 8 | tag[2] << 16 | tag[3] << 24);

        static long Key(uint code, int number) => (long)code << 32 | (uint)number;
    }
}
