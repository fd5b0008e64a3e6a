using System.IO;
using System.Threading;
using UnityEngine;
using UnityEngine.Networking;

namespace CurvedWorld.Unity
{
    /// <summary>Finds an export: where it was built in the editor, and in StreamingAssets in a player.</summary>
    public static class LevelFiles
    {
        /// <summary>The project's folder, in the editor.</summary>
        public static string Project => Path.GetDirectoryName(Application.dataPath);

        internal static IFileSource Open(string folder)
        {
            if (Application.isEditor)
                return new FolderSource(Path.Combine(Project, Exports.Tidy(folder)));
            if (Application.platform == RuntimePlatform.WebGLPlayer)
                throw new WorldFormatException("Curved World cannot stream in a web player, which cannot wait for a file. Build for another platform.");
            string inner = Exports.InPlayer(folder), root = $"{Application.streamingAssetsPath}/{inner}";
            if (!root.Contains("://"))
                return new FolderSource(root);
            // Two builds can have one GUID, and the manifest tells their levels apart.
            using UnityWebRequest manifest = Fetch($"{root}/{Manifest.FileName}", new DownloadHandlerBuffer());
            return Exports.Unpack(
                Path.Combine(Application.temporaryCachePath, "Levels", inner), $"{Application.buildGUID}-{Crc32.Of(manifest.downloadHandler.data):x8}",
                (file, path) => Fetch($"{root}/{file}", new DownloadHandlerFile(path)).Dispose());
        }

        static UnityWebRequest Fetch(string address, DownloadHandler into)
        {
            var request = new UnityWebRequest(address, UnityWebRequest.kHttpVerbGET, into, null);
            request.SendWebRequest();
            while (!request.isDone)
                Thread.Yield();
            if (request.result == UnityWebRequest.Result.Success)
                return request;
            using (request)
                throw new WorldFormatException($"{address} cannot be unpacked: {request.error}. Free some space, or install the runtime for it and build the game again.");
        }
    }
}
