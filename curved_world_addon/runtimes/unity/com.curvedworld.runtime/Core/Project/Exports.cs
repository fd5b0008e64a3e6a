using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

namespace CurvedWorld
{
    /// <summary>Where a project's exports are, in the editor and in a player. An export is named by its path in the project.</summary>
    public static class Exports
    {
        const string Streamed = "Assets/StreamingAssets/", Receipt = "Packages/com.curvedworld.runtime/installed.json";

        /// <summary>A path as the installer spells it.</summary>
        public static string Tidy(string folder) => string.Join("/", folder.Split('/', '\\').Where(part => part != "" && part != "."));

        /// <summary>Whether Unity copies it into a player by itself.</summary>
        public static bool IsStreamed(string folder) => Tidy(folder).StartsWith(Streamed, StringComparison.Ordinal);

        /// <summary>Its folder in a player's StreamingAssets. One that we add gets a name that Android's archive can spell.</summary>
        public static string InPlayer(string folder) => IsStreamed(folder)
            ? Tidy(folder).Substring(Streamed.Length)
            : $"CurvedWorld/{Crc32.Of(Encoding.UTF8.GetBytes(Tidy(folder))):x8}";

        /// <summary>Those that the runtime was installed for.</summary>
        public static string[] Installed(string project)
        {
            string path = Path.Combine(project, Receipt);
            return File.Exists(path) ? Json.Parse(File.ReadAllBytes(path), path)["exports"].Members.Keys.ToArray() : Array.Empty<string>();
        }

        /// <summary>The files that a player reads, which are all there. The EXR files are left out for the PNG files beside them.</summary>
        public static string[] FilesOf(IFileSource source)
        {
            string[] files = Listed(source);
            foreach (string file in files)
                source.Open(file);
            return files;
        }

        /// <summary>
        /// Copies an export out of an archive, such as Android's, whose files only the main thread can fetch, and only whole.
        /// It does nothing if <paramref name="folder"/> has all of this <paramref name="build"/>'s already.
        /// </summary>
        /// <param name="copy">Writes the file at a path in the export to a path on disk, or throws.</param>
        public static IFileSource Unpack(string folder, string build, Action<string, string> copy)
        {
            var source = new FolderSource(Path.Combine(folder, build));
            void Fetch(string file)
            {
                string path = source.Describe(file), draft = path + ".part";
                if (File.Exists(path))
                    return;
                Directory.CreateDirectory(Path.GetDirectoryName(path));
                copy(file, draft);
                File.Move(draft, path);
            }
            try
            {
                if (Directory.Exists(folder) && !Directory.Exists(source.Describe("")))
                    Directory.Delete(folder, true);
                Fetch(Manifest.FileName);
                Array.ForEach(Listed(source), Fetch);
                return source;
            }
            catch (Exception error) when (error is IOException || error is UnauthorizedAccessException)
            {
                throw new WorldFormatException($"The level cannot be unpacked into {folder}: {error.Message} Free some space, and start again.");
            }
        }

        static string[] Listed(IFileSource source)
        {
            Manifest.Read(source);
            Json document = Json.Parse(source.ReadAll(new FileRecord(Manifest.FileName)), Manifest.FileName);
            return Named(document).Where(file => !file.EndsWith(".exr", StringComparison.Ordinal)).Append(Manifest.FileName).Distinct().Select(Files.Inside).ToArray();
        }

        static IEnumerable<string> Named(Json value) => value.Kind switch
        {
            JsonKind.List => value.Items.SelectMany(Named),
            JsonKind.Record => value.Members.SelectMany(
                member => member.Key == "file" && member.Value.Kind == JsonKind.Text ? new[] { member.Value.Text } : Named(member.Value)),
            _ => Array.Empty<string>(),
        };
    }
}
