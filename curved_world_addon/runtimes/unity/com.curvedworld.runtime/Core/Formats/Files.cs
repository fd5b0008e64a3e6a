using System;
using System.IO;

namespace CurvedWorld
{
    /// <summary>Where an export's bytes come from. Paths are relative to the export, with "/". Any thread may call it.</summary>
    public interface IFileSource
    {
        /// <summary>What messages call a file.</summary>
        string Describe(string path);

        /// <summary>Throws <see cref="WorldFormatException"/> if the file is missing or cannot be read.</summary>
        IFile Open(string path);
    }

    /// <summary>A file that any number of threads may read at once. It holds nothing that needs closing.</summary>
    public interface IFile
    {
        long Length { get; }

        /// <summary>Fills <paramref name="into"/> from a range within <see cref="Length"/>.</summary>
        void Read(long offset, Span<byte> into);
    }

    /// <summary>A file that world.json names.</summary>
    public sealed class FileRecord
    {
        /// <summary>Relative to the export, and never outside it.</summary>
        public readonly string Path;
        /// <summary>A binary file's table checksum, any other's CRC-32, or null where there is none.</summary>
        public readonly uint? Checksum;

        public FileRecord(string path, uint? checksum = null) => (Path, Checksum) = (Files.Inside(path), checksum);

        internal FileRecord(Json record, bool needsChecksum = true)
        {
            Path = record["file"].Text;
            if (!Files.IsInside(Path))
                throw record.Damaged($"the path \"{Path}\" is not inside the export");
            if (needsChecksum || record.Has("checksum"))
                Checksum = record["checksum"].Checksum;
        }
    }

    /// <summary>What all sources share.</summary>
    public static class Files
    {
        /// <summary>The most bytes of a file that is read whole, or of a section.</summary>
        public const int MostBytes = 1 << 30;

        /// <summary>A whole file, such as an image or the materials, checked against its CRC-32 if it has one.</summary>
        public static byte[] ReadAll(this IFileSource source, FileRecord record, int mostBytes = MostBytes)
        {
            IFile file = source.Open(record.Path);
            if (file.Length > mostBytes)
                throw WorldFormatException.Damaged(source.Describe(record.Path), $"it has over {mostBytes} bytes");
            var bytes = new byte[file.Length];
            file.Read(0, bytes);
            if (record.Checksum.HasValue && Crc32.Of(bytes) != record.Checksum)
                throw WorldFormatException.Damaged(source.Describe(record.Path), "it fails its checksum");
            return bytes;
        }

        internal static string Inside(string path) =>
            IsInside(path) ? path
                : throw new WorldFormatException($"The path \"{path}\" is not inside the export. Build the world again.");

        internal static bool IsInside(string path)
        {
            foreach (char letter in path)
                if (letter < ' ' || "\\:*?\"<>|".IndexOf(letter) >= 0)
                    return false;
            // Windows drops the dots and spaces that end a name.
            return Array.TrueForAll(path.Split('/'), part => part.TrimEnd('.', ' ').Length > 0);
        }
    }

    /// <summary>An export in a plain folder. Files are open only during a read, so a build can replace them.</summary>
    public sealed class FolderSource : IFileSource
    {
        // Up to this size, opening a file for each section costs more than reading it whole.
        const int SmallFile = 1 << 16;

        readonly string folder;

        public FolderSource(string folder) => this.folder = folder;

        public string Describe(string path) => Path.Combine(folder, path);

        public IFile Open(string path)
        {
            var file = new DiskFile(Describe(Files.Inside(path)));
            if (file.Length > SmallFile)
                return file;
            var bytes = new byte[file.Length];
            file.Read(0, bytes);
            return new MemoryFile(bytes);
        }

        sealed class DiskFile : IFile
        {
            readonly string path;

            public DiskFile(string path)
            {
                this.path = path;
                var info = new FileInfo(path);
                Length = info.Exists ? info.Length : throw WorldFormatException.Missing(path);
            }

            public long Length { get; }

            public void Read(long offset, Span<byte> into)
            {
                try
                {
                    using var stream =
                        new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, 1);
                    stream.Position = offset;
                    for (int count; !into.IsEmpty; into = into.Slice(count))
                        if ((count = stream.Read(into)) == 0)
                            throw WorldFormatException.Damaged(path, "it has been cut short since it was opened");
                }
                catch (Exception error) when (error is IOException || error is UnauthorizedAccessException)
                {
                    throw new WorldFormatException($"{path} cannot be read: {error.Message}");
                }
            }
        }
    }

    sealed class MemoryFile : IFile
    {
        readonly byte[] bytes;

        public MemoryFile(byte[] bytes) => this.bytes = bytes;

        public long Length => bytes.Length;

        public void Read(long offset, Span<byte> into) => bytes.AsSpan((int)offset, into.Length).CopyTo(into);
    }
}
