using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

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

        /// <summary>Files that take a few polls to come, read from the main thread and from others, as on Android.</summary>
        public static object Downloaded(string folder)
        {
            var downloads = new Downloads(path => new SlowFile($"{folder}/{path}"));
            var source = new WholeFileSource(folder, downloads.Fetch);
            ZoneRecord zone = Manifest.Read(source).Zones[0];
            var reads = zone.Chunks.Select(chunk => Task.Run(() => new ChunkFile(source, zone, chunk).ReadLod(0).IndexCount / 3)).ToArray();
            while (!reads.All(read => read.IsCompleted))
                downloads.Serve();
            bool isMissing = downloads.Fetch("absent") == null;
            var waiting = Task.Run(() => downloads.Fetch(Manifest.FileName));
            Thread.Sleep(20);
            downloads.Dispose();
            bool isLetGo = waiting.Wait(5000) && waiting.Result == null;
            return new { triangles = reads.Select(read => read.Result).ToArray(), isMissing, isLetGo, open = SlowFile.Open };
        }

        sealed class SlowFile : IDownload
        {
            public static int Open;
            readonly string path;
            int polls;

            public SlowFile(string path) => (this.path, Open) = (Thread.CurrentThread.IsThreadPoolThread ? throw new InvalidOperationException() : path, Open + 1);

            public bool IsDone => ++polls > 3;
            public byte[] Bytes => System.IO.File.Exists(path) ? System.IO.File.ReadAllBytes(path) : null;

            public void Dispose() => Open--;
        }
    }
}
