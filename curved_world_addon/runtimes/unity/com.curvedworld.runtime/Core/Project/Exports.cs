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
            Manifest.Read(source);
            Json document = Json.Parse(source.ReadAll(new FileRecord(Manifest.FileName)), Manifest.FileName);
            string[] files = Named(document).Where(file => !file.EndsWith(".exr", StringComparison.Ordinal)).Append(Manifest.FileName).Distinct().ToArray();
            foreach (string file in files)
                source.Open(file);
            return files;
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
