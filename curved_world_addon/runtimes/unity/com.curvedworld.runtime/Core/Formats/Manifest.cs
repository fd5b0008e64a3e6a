using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Text;

namespace CurvedWorld
{
    /// <summary>world.json, checked and in Unity's axes. Treat its arrays as read-only, and any thread may use it.</summary>
    public sealed class Manifest
    {
        public const string FileName = "world.json";

        /// <summary>The release that wrote it.</summary>
        public readonly string Generator;
        /// <summary>It differs between builds that differ.</summary>
        public readonly uint Checksum;
        public readonly ZoneRecord[] Zones;

        Manifest(Json document)
        {
            Generator = document["generator"].Text;
            Checksum = document["checksum"].Checksum;
            if (Crc32.Of(Encoding.ASCII.GetBytes(document["zones"].ToString())) != Checksum)
                throw document.Damaged("it fails its checksum");
            Zones = document["zones"].ToArray(zone => new ZoneRecord(zone));
        }

        public static Manifest Read(IFileSource source)
        {
            string name = source.Describe(FileName);
            Json document = Json.Parse(source.ReadAll(new FileRecord(FileName), Json.MostBytes), name);
            if (document.Kind != JsonKind.Record || !"curved-world".Equals(document.Optional("format")?.ToPlain()))
                throw new WorldFormatException($"{name} is not an export of Curved World Builder. Check the folder.");
            WorldFormatException.RequireReadable(name, document["version"].Int);
            return new Manifest(document);
        }
    }

    /// <summary>One zone. A record that the build left out is null.</summary>
    public sealed class ZoneRecord
    {
        const int LargestChunk = 4096, MostCells = 1 << 24;

        /// <summary>The author's text. Never make a path from it.</summary>
        public readonly string Name;
        /// <summary>In the order of application.</summary>
        public readonly KernelRecord[] Kernels;
        /// <summary>Null for a fixed zone.</summary>
        public readonly FollowingRecord Following;
        /// <summary>Whether the terrain is any mesh, whose chunks have no samples or nodes.</summary>
        public readonly bool IsMesh;
        /// <summary>Whether borders are stitched, and have no skirts.</summary>
        public readonly bool IsStitched;
        public readonly Grid Grid;
        /// <summary>Finest first.</summary>
        public readonly LodRecord[] Lods;
        /// <summary>Those that have ground, row by row from the south-west.</summary>
        public readonly ChunkRecord[] Chunks;
        /// <summary>Never null: one that is left out is of the kind None.</summary>
        public readonly ColliderRecord FlatCollider, WarpedCollider;
        public readonly FarRecord Far;
        public readonly PaintRecord Paint;
        public readonly PropsRecord Props;
        public readonly LightmapsRecord Lightmaps;
        public readonly SurfaceRecord Surface;
        public readonly FogRecord Fog;
        public readonly FileRecord Pvs;
        readonly Dictionary<Int2, ChunkRecord> byIndex = new Dictionary<Int2, ChunkRecord>();

        internal ZoneRecord(Json zone)
        {
            Name = zone["name"].Text;
            Kernels = zone["kernels"].ToArray(kernel => new KernelRecord(kernel));
            Following = zone.Optional("following")?.Read(record => new FollowingRecord(record));
            IsMesh = zone["terrain"].Choice<Terrain>() == Terrain.Mesh;
            IsStitched = zone["borders"].Choice<Borders>() == Borders.Stitched;
            Grid = ReadGrid(zone);
            Lods = zone["lods"].ToArray(lod => new LodRecord(lod));
            if (Lods.Length == 0)
                throw zone.Damaged("a zone has no LODs");
            Paint = zone.Optional("paint")?.Read(record => new PaintRecord(record, Grid));
            Chunks = zone["chunks"].Items.Select((chunk, number) => new ChunkRecord(chunk, number, this)).ToArray();
            if (!Chunks.All(chunk => byIndex.TryAdd(chunk.Index, chunk)))
                throw zone.Damaged("a chunk is listed twice");
            FlatCollider = new ColliderRecord(zone["colliders"]["flat"]);
            WarpedCollider = new ColliderRecord(zone["colliders"]["warped"]);
            Far = zone.Optional("far")?.Read(record => new FarRecord(record));
            Props = zone.Optional("props")?.Read(record => new PropsRecord(record));
            Lightmaps = zone.Optional("lightmaps")?.Read(record => new LightmapsRecord(record, this));
            Surface = zone.Optional("surface")?.Read(record => new SurfaceRecord(record));
            Fog = zone.Optional("fog")?.Read(record => new FogRecord(record, Chunks.Length));
            Pvs = zone.Optional("pvs")?.Read(record => new FileRecord(record));
        }

        enum Terrain { Heightfield, Mesh }

        enum Borders { Skirts, Stitched }

        /// <summary>Null where there is no ground.</summary>
        public ChunkRecord ChunkAt(Int2 index) => byIndex.TryGetValue(index, out ChunkRecord chunk) ? chunk : null;

        static Grid ReadGrid(Json zone)
        {
            Json grid = zone["grid"], spacing =
                grid["spacing"].Sized(2), origin = grid["origin"].Sized(2), wraps = zone["wraps"].Sized(2);
            int side = zone["chunk_cells"].PowerOfTwo(LargestChunk);
            return new Grid(grid["cells"].Counts(1, MostCells), side, (spacing[0].Positive, spacing[1].Positive),
                (origin[0].Number, origin[1].Number), grid["heading"].Number, wraps[0].Flag, wraps[1].Flag,
                    zone["height_step"].Positive);
        }
    }

    /// <summary>A kernel as the file has it.</summary>
    public sealed class KernelRecord
    {
        /// <summary>"bend", "spherify" or "torus"; and the author's name for it.</summary>
        public readonly string Kind, Name;
        /// <summary>All its fields, in Blender's axes, which the warp works in.</summary>
        public readonly Json Fields;

        internal KernelRecord(Json kernel) => (Kind, Name, Fields) = (kernel["kind"].Text, kernel["name"].Text, kernel);
    }

    /// <summary>What a following zone was built for, in metres.</summary>
    public sealed class FollowingRecord
    {
        public readonly float DrawDistance, TightestRadius;

        internal FollowingRecord(Json record) =>
            (DrawDistance, TightestRadius) = (record["draw_distance"].Length, record["tightest_radius"].Float);
    }

    /// <summary>A LOD's bound on its error, and the distance from which it may be drawn, in warped metres.</summary>
    public sealed class LodRecord
    {
        public readonly float Tolerance, Distance;

        internal LodRecord(Json lod) => (Tolerance, Distance) = (lod["tolerance"].Length, lod["distance"].Length);
    }

    /// <summary>A chunk that has ground.</summary>
    public sealed class ChunkRecord
    {
        public readonly Int2 Index;
        /// <summary>Its place in the zone's chunks.</summary>
        public readonly int Number;
        public readonly FileRecord File;
        /// <summary>They hold every LOD, skirts included.</summary>
        public readonly Box LogicBounds, WarpedBounds;
        /// <summary>The count for each LOD. Empty where meshes were left out.</summary>
        public readonly int[] Triangles;
        /// <summary>Baked tiles, and painted images, by name.</summary>
        public readonly IReadOnlyDictionary<string, FileRecord> Textures, Masks;
        /// <summary>Indices of the zone's paint layers, for the weights' channels in turn.</summary>
        public readonly int[] Layers;

        internal ChunkRecord(Json chunk, int number, ZoneRecord zone)
        {
            (Index, Number, File) = (chunk["index"].IndexIn(zone.Grid), number, new FileRecord(chunk));
            (LogicBounds, WarpedBounds) = (chunk["logic_bounds"].Box, chunk["warped_bounds"].Box);
            Triangles = chunk["triangles"].ToArray(count => count.Within(0, int.MaxValue));
            (Textures, Masks) = (Images(chunk.Optional("textures")), Images(chunk.Optional("masks")));
            Layers = chunk.Optional("layers")?.ToArray(layer =>
                layer.Within(0, (zone.Paint?.Layers.Length ?? 0) - 1)) ?? Array.Empty<int>();
            if (Layers.Length > 4 || Triangles.Length != 0 && Triangles.Length != zone.Lods.Length)
                throw chunk.Damaged("a chunk has over four layers, or other LODs than its zone");
        }

        internal static Dictionary<string, FileRecord> Images(Json named) =>
            named?.Members.ToDictionary(image =>
                image.Key, image => new FileRecord(image.Value, false)) ?? new Dictionary<string, FileRecord>();
    }

    public enum ColliderKind { None, Heights, Mesh, Sphere, Capsules }

    /// <summary>The shape that stands for the terrain, flat or warped.</summary>
    public sealed class ColliderRecord
    {
        public readonly ColliderKind Kind;
        /// <summary>Its greatest distance from the terrain; and a sphere's or the capsules' radius.</summary>
        public readonly float Error, Radius;
        /// <summary>The LOD that a mesh is.</summary>
        public readonly int Lod;
        /// <summary>A sphere's centre, or the closed line through the capsules.</summary>
        public readonly Vector3[] Points = Array.Empty<Vector3>();

        internal ColliderRecord(Json record)
        {
            if (record.IsNull)
                return;
            Kind = record["kind"].Choice<ColliderKind>();
            (Error, Lod) = (record.Optional("error")?.Length ?? 0, record.Optional("lod")?.Within(0, int.MaxValue) ?? 0);
            if (Kind != ColliderKind.Sphere && Kind != ColliderKind.Capsules)
                return;
            (Radius, Points) = ((float)record["radius"].Positive, record["points"].ToArray(point => point.Point));
            if (Points.Length == 0)
                throw record.Damaged("a round collider has no points");
        }
    }

    /// <summary>The far field.</summary>
    public sealed class FarRecord
    {
        public readonly FileRecord File;
        /// <summary>The columns and rows of chunks that it was made to surround.</summary>
        public readonly Int2 Window;
        public readonly int MostTriangles;

        internal FarRecord(Json far) =>
            (File, Window, MostTriangles) =
                (new FileRecord(far), far["window"].Counts(1, 1 << 16), far["most_triangles"].Within(0, int.MaxValue));
    }

    /// <summary>The props' files.</summary>
    public sealed class PropsRecord
    {
        /// <summary>The .props file; and the materials' glTF, or null.</summary>
        public readonly FileRecord File, Materials;
        /// <summary>The images that the materials use.</summary>
        public readonly FileRecord[] Textures;

        internal PropsRecord(Json props)
        {
            Json materials = props.Optional("materials");
            (File, Materials) = (new FileRecord(props), materials?.Read(record => new FileRecord(record)));
            Textures = materials?["textures"].ToArray(texture => new FileRecord(texture)) ?? Array.Empty<FileRecord>();
        }
    }
}
