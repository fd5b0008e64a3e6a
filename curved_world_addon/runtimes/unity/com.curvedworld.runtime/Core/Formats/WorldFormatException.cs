using System;

namespace CurvedWorld
{
    /// <summary>
    /// A file of an export is missing, damaged, from another build or too new. The message names it, and the cure.
    /// </summary>
    public sealed class WorldFormatException : Exception
    {
        /// <summary>The newest format version that this package reads.</summary>
        public const int Version = 1;

        public WorldFormatException(string message) : base(message) { }

        /// <summary>For a file that is not as a build writes it. The problem is a clause, such as "it is cut short".</summary>
        public static WorldFormatException Damaged(string file, string problem) =>
            new WorldFormatException($"{file} is damaged: {problem}. Build the world again.");

        public static WorldFormatException Missing(string file) =>
            new WorldFormatException($"{file} is missing. Build the world again.");

        internal static void RequireReadable(string file, long version)
        {
            if (version > Version)
                throw new WorldFormatException(
                    $"{file} has format version {version}, which is newer than the version {Version} that this package reads. " +
                    "Install the runtime again from Curved World Builder.");
            if (version < 1)
                throw Damaged(file, $"there is no format version {version}");
        }
    }
}
