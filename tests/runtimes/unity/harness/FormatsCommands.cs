using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Text.Json;

namespace CurvedWorld.Harness
{
    public static class Formats
    {
        /// <summary>Every record and every file of an export's first zone.</summary>
        public static object Read(string folder) => Everything(new FolderSource(folder));

        /// <summary>Reads it all from whole files, some of them replaced or (by null) removed, and says what that cost.</summary>
        public static object Survive(string folder, Dictionary<string, byte[]> patches)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            string error = null;
            try
            {
                Everything(WholeFiles(folder, patches));
            }
            catch (WorldFormatException refusal)
            {
                error = refusal.Message;
            }
            return new { error, allocated = GC.GetAllocatedBytesForCurrentThread() - before };
        }

        /// <summary>
        /// How many different results there are when threads share the readers, from a folder and from whole files.
        /// </summary>
        public static int DistinctReadings(string folder, int times) =>
            new IFileSource[] { new FolderSource(folder),
                WholeFiles(folder, new Dictionary<string, byte[]>()) }.SelectMany(source =>
            {
                ZoneRecord zone = Manifest.Read(source).Zones[0];
                var (chunk, far, props) =
                    (new ChunkFile(source, zone, zone.Chunks[0]), new FarFile(source, zone), new PropsFile(source, zone));
                return ParallelEnumerable.Range(0, times).WithDegreeOfParallelism(8).Select(_ => JsonSerializer.Serialize(
                    new[] { Dump(chunk.ReadLod(0)), Dump(far.ReadMesh(0)), Dump(props.ReadMesh(0)),
                        Numpy.Of(chunk.ReadSamples().Steps) }));
            }).Distinct().Count();

        public static object Parse(byte[] text)
        {
            Json json = Json.Parse(text, "text");
            return new { spelled = json.ToString(), plain = json.ToPlain() };
        }

        public static object Open(string folder, string path) => new { new FolderSource(folder).Open(path).Length };

        public static object Image(byte[] file, Mipmaps mipmaps) => Dump(Png.Decode(file, "image.png", mipmaps));

        public static object Stream(byte[] file, int count)
        {
            using Cursor cursor =
                Container.Open(new MemorySource("", _ => file), new FileRecord("streams"), "TEST").Cursor("INTS", 0);
            var values = new int[count];
            cursor.Stream(values);
            cursor.Finish();
            return Numpy.Of(values);
        }

        public static object Arranged(string folder, int mesh, string[] names, int[] widths)
        {
            var source = new FolderSource(folder);
            using MeshData stored = new PropsFile(source, Manifest.Read(source).Zones[0]).ReadMesh(mesh);
            return Dump(stored.Arranged(names.Zip(widths, (name, width) => (name, width, 7f)).ToArray()));
        }

        /// <summary>What the grid and the samples say of each logic point.</summary>
        public static object Locate(string folder, Vector3[] points, Int2 window)
        {
            var source = new FolderSource(folder);
            ZoneRecord zone = Manifest.Read(source).Zones[0];
            Grid grid = zone.Grid;
            var samples = zone.Chunks.ToDictionary(chunk =>
                chunk.Index, chunk => new ChunkFile(source, zone, chunk).ReadSamples());
            float Height(Vector3 point)
            {
                Vector2 cells = grid.ToCells(grid.Wrapped(point));
                return cells.X <= grid.Cells.X && cells.Y <= grid.Cells.Y
                    && samples.TryGetValue(grid.IndexAt(point), out Samples found)
                    ? found.HeightAt(cells - found.Index * grid.ChunkCells) : float.NaN;
            }
            object Each<T>(Func<Vector3, T> ask) where T : struct => Numpy.Of(points.Select(ask).ToArray());
            return new
            {
                cells = Each(grid.ToCells), laps = Each(grid.LapsAt), wrapped = Each(grid.Wrapped), index = Each(grid.IndexAt),
                heights = Each(Height), towards = Each(point => grid.ShiftTowards(point, points[0])),
                shift = Each(point => grid.LapShift(grid.LapsOf(Int2.Floor(grid.ToSlots(point))))), slots = Each(grid.ToSlots),
                start = Each(point => grid.Clipped(grid.WindowRound(point, window)).Start),
                end = Each(point => grid.Clipped(grid.WindowRound(point, window)).End),
            };
        }

        /// <summary>
        /// For each chunk, the least seconds that it takes to open it and decode its LODs, and only to inflate those.
        /// </summary>
        public static object Time(string folder, double seconds)
        {
            var disk = new FolderSource(folder);
            ZoneRecord zone = Manifest.Read(disk).Zones[0];
            var files = zone.Chunks.ToDictionary(chunk =>
                chunk.File.Path, chunk => disk.ReadAll(new FileRecord(chunk.File.Path)));
            var memory = new MemorySource(folder, path => files[path]);
            var buffer = new byte[1 << 28];
            void Decode(IFileSource source, ChunkRecord chunk)
            {
                var file = new ChunkFile(source, zone, chunk);
                for (int level = 0; level < zone.Lods.Length; level++)
                    file.ReadLod(level).Dispose();
            }
            void Inflate(byte[] file)
            {
                for (int at = 20; at < 20 + 28 * BitConverter.ToInt32(file, 16); at += 28)
                    if (file.AsSpan(at, 4).SequenceEqual(new[] { (byte)'M', (byte)'E', (byte)'S', (byte)'H' }))
                    {
                        var stored = new MemoryStream(file, BitConverter.ToInt32(file, at + 8),
                            BitConverter.ToInt32(file, at + 16));
                        using var inflater =
                            new System.IO.Compression.GZipStream(stored, System.IO.Compression.CompressionMode.Decompress);
                        inflater.ReadExactly(buffer, 0, BitConverter.ToInt32(file, at + 20));
                    }
            }
            Action<ChunkRecord>[] ways =
                { chunk => Inflate(files[chunk.File.Path]), chunk => Decode(memory, chunk), chunk => Decode(disk, chunk) };
            double[] best = Enumerable.Repeat(double.PositiveInfinity, 3 * zone.Chunks.Length).ToArray();
            for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < seconds;)
                for (int i = 0; i < best.Length; i++)
                {
                    long start = Stopwatch.GetTimestamp();
                    ways[i % 3](zone.Chunks[i / 3]);
                    best[i] = Math.Min(best[i], Stopwatch.GetElapsedTime(start).TotalSeconds);
                }
            return Numpy.Of(best, -1, 3);
        }

        static IFileSource WholeFiles(string folder, Dictionary<string, byte[]> patches) => new MemorySource("world", path =>
            patches.TryGetValue(path, out byte[] bytes)
                ? bytes : File.Exists(Path.Combine(folder, path)) ? File.ReadAllBytes(Path.Combine(folder, path)) : null);

        static object Everything(IFileSource source)
        {
            ZoneRecord zone = Manifest.Read(source).Zones.FirstOrDefault();
            if (zone == null)
                return null;
            FarFile far = zone.Far == null ? null : new FarFile(source, zone);
            FogFile fog = zone.Fog == null ? null : FogFile.Read(source, zone);
            var images = zone.Chunks.SelectMany(chunk =>
                chunk.Textures.Values.Concat(chunk.Masks.Values)).Append(zone.Surface?.FarMap).Append(zone.Fog?.Alpha);
            return new
            {
                zone,
                chunks = zone.Chunks.Select(chunk => Chunk(source, zone, chunk)).ToList(),
                far = far?.Nodes.Select(node =>
                    new { node, mesh = Dump(far.ReadMesh(far.Find(node.Depth, node.Index))) }).ToList(),
                props = zone.Props == null ? null : Props(source, zone),
                pvs = zone.Pvs == null ? null : Pvs(new PvsFile(source, zone), zone),
                fog = fog == null
                    ? null : new[] { Numpy.Of(fog.States), Numpy.Of(fog.Alpha), Numpy.Of(fog.Walls), Numpy.Of(fog.Heights) },
                images = images.Where(image => image != null && !image.Path.EndsWith(".exr"))
                    .Select(image => new { image.Path, levels = Dump(Png.Read(source, image, Mipmaps.None)) }).ToList(),
            };
        }

        static object Chunk(IFileSource source, ZoneRecord zone, ChunkRecord chunk)
        {
            var file = new ChunkFile(source, zone, chunk);
            Samples samples = zone.IsMesh ? null : file.ReadSamples();
            object Cells(Func<int, int, bool> ask) => Numpy.Of(
                Enumerable.Range(0, samples.Cells.X * samples.Cells.Y).Select(i =>
                    ask(i % samples.Cells.X, i / samples.Cells.X)).ToArray(), -1, samples.Cells.X);
            ProbeFile probes = zone.Lightmaps?.Probes == null ? null : ProbeFile.Read(source, zone, chunk);
            return new
            {
                lods = chunk.Triangles.Select((_, level) => Dump(file.ReadLod(level))).ToList(),
                samples = zone.IsMesh ? null : new[] { Numpy.Of(samples.Steps, -1, samples.Cells.X + 1),
                    Cells(samples.IsHole), Cells(samples.IsRising) },
                nodes = zone.IsMesh ? null : file.ReadNodes(),
                collider = zone.WarpedCollider.Kind == ColliderKind.Mesh ? Dump(file.ReadCollider()) : null,
                probes = probes == null ? null : new { probes.Counts, probes.FirstStoreys, Floors = Numpy.Of(probes.Floors),
                    Ceilings = Numpy.Of(probes.Ceilings), Light = Numpy.Of(probes.Light, -1, 3, 6, 3) },
            };
        }

        static object Props(IFileSource source, ZoneRecord zone)
        {
            var file = new PropsFile(source, zone);
            AtlasFile atlas = zone.Lightmaps?.Atlas == null ? null : new AtlasFile(source, zone);
            return new
            {
                file.Props, file.Chunks, Markers = file.ReadMarkers(),
                Meshes = file.Props.SelectMany(prop => prop.Lods.Concat(prop.Colliders.Select(collider =>
                    collider.Mesh))).Distinct().ToDictionary(n => n, n => Dump(file.ReadMesh(n))),
                Instances = file.Chunks.Select(file.ReadInstances).ToList(),
                Rects = file.Chunks.Select(chunk => atlas?.ReadRects(chunk)).ToList(),
            };
        }

        static object Pvs(PvsFile file, ZoneRecord zone) => new
        {
            head = file,
            cells = Enumerable.Range(0, file.SectionOf(default, file.Storeys)).Select(file.ReadCells).Select(bytes =>
                bytes == null ? null : Numpy.Of(bytes)).ToList(),
            floors = zone.Chunks.Select(chunk =>
                file.ReadFloor(chunk.Index)).Select(floors => floors == null ? null : Numpy.Of(floors)).ToList(),
        };

        static object Dump(MeshData mesh)
        {
            using (mesh)
                return new
                {
                    Vertices = Numpy.Of(mesh.Vertices[..(mesh.VertexCount * mesh.Stride)], -1, mesh.Stride),
                    Indices = mesh.HasWideIndices ? Numpy.Of(mesh.WideIndices[..mesh.IndexCount], -1, 3)
                        : Numpy.Of(mesh.ShortIndices[..mesh.IndexCount], -1, 3),
                    mesh.Attributes, mesh.Parts, mesh.SurfaceIndexCount, mesh.Error, mesh.Bounds,
                };
        }

        static object Dump(ImageData image)
        {
            using (image)
                return Enumerable.Range(0, image.MipCount).Select(level =>
                    Numpy.Of(image.Pixels[image.OffsetOf(level)..image.OffsetOf(level + 1)], -1, image.SizeOf(level).X,
                        image.Channels)).ToList();
        }
    }

    /// <summary>An export in memory. A file that the function gives as null is missing.</summary>
    sealed class MemorySource : IFileSource
    {
        readonly string root;
        readonly Func<string, byte[]> fetch;

        public MemorySource(string root, Func<string, byte[]> fetch) => (this.root, this.fetch) = (root, fetch);

        public string Describe(string path) => root + "/" + path;

        public IFile Open(string path) => new MemoryFile(fetch(path) ?? throw WorldFormatException.Missing(Describe(path)));
    }
}
