using System.IO;
using CurvedWorld.Unity;
using UnityEditor.Build;

namespace CurvedWorld.Editor
{
    /// <summary>Adds each installed export to a player's StreamingAssets. A missing file stops the build.</summary>
    sealed class PlayerPacker : BuildPlayerProcessor
    {
        public override void PrepareForBuild(BuildPlayerContext context)
        {
            try
            {
                foreach (string export in Exports.Installed(LevelFiles.Project))
                    Pack(context, export);
            }
            catch (WorldFormatException error)
            {
                throw new BuildFailedException($"{error.Message} If you have deleted that export, install the runtime again for one that remains.");
            }
        }

        static void Pack(BuildPlayerContext context, string export)
        {
            string folder = Path.Combine(LevelFiles.Project, export);
            string[] files = Exports.FilesOf(new FolderSource(folder));
            if (!Exports.IsStreamed(export))
                foreach (string file in files)
                    context.AddAdditionalPathToStreamingAssets(Path.Combine(folder, file), $"{Exports.InPlayer(export)}/{file}");
        }
    }
}
