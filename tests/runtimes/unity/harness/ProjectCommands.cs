using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace CurvedWorld.Harness
{
    public static class ProjectCommands
    {
        /// <summary>For each installed export, where a player looks for it, and its files.</summary>
        public static object Packed(string project) => Exports.Installed(project).ToDictionary(export => export, export => new
        {
            place = Exports.InPlayer(export),
            respelled = Exports.InPlayer("./" + export.Replace('/', '\\') + "/"),
            files = Exports.FilesOf(new FolderSource($"{project}/{export}")),
        });

        /// <summary>The files that it had to copy.</summary>
        public static object Unpack(string archive, string folder, string build)
        {
            var copied = new List<string>();
            Exports.FilesOf(Exports.Unpack(folder, build, (file, path) =>
            {
                File.Copy($"{archive}/{file}", path, true);
                copied.Add(file);
            }));
            return copied;
        }
    }
}
