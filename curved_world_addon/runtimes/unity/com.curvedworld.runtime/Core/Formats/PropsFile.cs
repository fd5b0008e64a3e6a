using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Threading;

namespace CurvedWorld
{
    /// <summary>
    /// The .props file of a zone that has one. Meshes and instances are read when asked for, by any number of threads.
    /// </summary>
    public sealed class PropsFile
    {
        const int BatchSize = 68;
        const float BoxSteps = 255;

        public readonly Prop[] Props;
        public readonly PropChunk[] Chunks;
        readonly Container file;
        readonly Lazy<Marker[]> markers;

        public PropsFile(IFileSource source, ZoneRecord zone)
        {
            file = Container.Open(source, zone.Props.File, "CWPR");
            Json list = file.ReadJson("LIST");
            Props = list["props"].ToArray(prop => new Prop(prop, file));
            Chunks = list["chunks"].ToArray(chunk => new PropChunk(chunk, zone.Grid));
            var sections = new HashSet<int>();
            if (!Array.TrueForAll(Chunks, chunk => sections.Add(chunk.Section)))
                throw file.Damaged("a chunk is listed twice");
            markers = new Lazy<Marker[]>(ParseMarkers, LazyThreadSafetyMode.PublicationOnly);
        }

        /// <summary>
        /// In the order of their ids. They are read once. Each parent is among them, and none is its own ancestor.
        /// </summary>
        public Marker[] ReadMarkers() => markers.Value;

        /// <summary>A mesh in its prop's own space, with the file's attributes. An "anchor" is in Unity's axes too.</summary>
        public MeshData ReadMesh(int number) => StoredMesh.Read(file, number);

        public PropInstances ReadInstances(PropChunk chunk)
        {
            Matrix4x4[] matrices = ReadMatrices(chunk);
            PropBatch[] batches = ReadBatches(chunk);
            return new PropInstances(batches, matrices, ReadAnchors(chunk, matrices), ReadLinks(chunk),
                ReadBoxes(chunk, batches));
        }

        Marker[] ParseMarkers()
        {
            Marker[] found = file.ReadJson("MARK").ToArray(marker => new Marker(marker));
            var parents = new Dictionary<string, string>();
            if (!Array.TrueForAll(found, marker => parents.TryAdd(marker.Id, marker.Parent)))
                throw file.Damaged("two markers have one id");
            // A walk up that meets itself is a loop. One that meets an earlier walk is known to end.
            var walks = new Dictionary<string, int>();
            for (int walk = 0; walk < found.Length; walk++)
            {
                string id = found[walk].Id;
                while (id != null && walks.TryAdd(id, walk))
                    if (!parents.TryGetValue(id, out id))
                        throw file.Damaged("a marker has a parent that is not there");
                if (id != null && walks[id] == walk)
                    throw file.Damaged("a marker is its own ancestor");
            }
            return found;
        }

        PropBatch[] ReadBatches(PropChunk chunk)
        {
            using Cursor cursor = file.Cursor("BTCH", chunk.Section, (long)BatchSize * chunk.Count);
            var batches = new PropBatch[cursor.Remaining / BatchSize];
            long done = 0;
            for (int i = 0; i < batches.Length; done += batches[i++].Count)
                if ((batches[i] = new PropBatch(cursor, (int)done)).Prop >= Props.Length)
                    throw file.Damaged("a batch has a prop that is not there");
            cursor.Finish();
            return done == chunk.Count ? batches : throw file.Damaged("a chunk's batches do not add up to its instances");
        }

        Matrix4x4[] ReadMatrices(PropChunk chunk)
        {
            using Cursor cursor = file.Exactly("XFRM", chunk.Section, 48L * chunk.Count);
            ReadOnlySpan<Vector4> rows = MemoryMarshal.Cast<float, Vector4>(Finite(cursor));
            var matrices = new Matrix4x4[chunk.Count];
            for (int i = 0; i < matrices.Length; i++)
                matrices[i] = Axes.ToUnity(rows[3 * i], rows[3 * i + 1], rows[3 * i + 2]);
            return matrices;
        }

        Vector3[] ReadAnchors(PropChunk chunk, Matrix4x4[] matrices)
        {
            if (!file.Has("ANCH", chunk.Section))
                return Array.ConvertAll(matrices, matrix => matrix.Translation);
            using Cursor cursor = file.Exactly("ANCH", chunk.Section, 12L * chunk.Count);
            return Array.ConvertAll(MemoryMarshal.Cast<float, Vector3>(Finite(cursor)).ToArray(), Axes.ToUnity);
        }

        int[] ReadLinks(PropChunk chunk)
        {
            if (!file.Has("LINK", chunk.Section))
            {
                var none = new int[chunk.Count];
                Array.Fill(none, -1);
                return none;
            }
            int[] links = file.ReadArray<int>("LINK", chunk.Section, chunk.Count);
            int count = ReadMarkers().Length;
            return Array.TrueForAll(links, link => link >= -1 && link < count)
                ? links : throw file.Damaged("an instance has a marker that is not there");
        }

        Box[] ReadBoxes(PropChunk chunk, PropBatch[] batches)
        {
            using Cursor cursor = file.Exactly("BNDS", chunk.Section, 6L * chunk.Count);
            var boxes = new Box[chunk.Count];
            foreach (PropBatch batch in batches)
            {
                Vector3 low = batch.WarpedBounds.Min, step = batch.WarpedBounds.Size / BoxSteps;
                for (int i = batch.Start; i < batch.Start + batch.Count; i++)
                {
                    ReadOnlySpan<byte> steps = cursor.Take(6);
                    boxes[i] = new Box(low + step * Axes.ToUnity(steps[0], steps[1], steps[2]),
                        low + step * Axes.ToUnity(steps[3], steps[4], steps[5]));
                }
            }
            return boxes;
        }

        static ReadOnlySpan<float> Finite(Cursor cursor)
        {
            ReadOnlySpan<float> numbers = MemoryMarshal.Cast<byte, float>(cursor.Take(cursor.Remaining));
            foreach (float number in numbers)
                if (!float.IsFinite(number))
                    throw cursor.Damaged("an instance has a number that is not finite");
            return numbers;
        }
    }
}
