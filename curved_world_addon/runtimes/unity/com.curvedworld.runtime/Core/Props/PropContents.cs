using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>All that a zone's props are read from. Any number of threads may use it.</summary>
    public sealed class ZoneProps
    {
        public readonly PropsFile File;
        public readonly IReadOnlyDictionary<string, MaterialLook> Looks;
        internal readonly ZoneProbes Probes;
        internal readonly IFileSource Source;
        internal readonly ZoneRecord Zone;
        internal readonly AtlasFile Atlas;
        internal readonly Func<Prop, bool> Replaced;
        readonly Shared<(int Mesh, bool IsMirrored), PropModel> models = new Shared<(int, bool), PropModel>();

        /// <summary>For a zone that has props. The probes may be null. <paramref name="replaced"/> says whether the game has a prefab for a prop.</summary>
        public ZoneProps(IFileSource source, ZoneRecord zone, ZoneProbes probes, Func<Prop, bool> replaced)
        {
            (Source, Zone, Probes, Replaced) = (source, zone, probes, replaced);
            (File, Looks) = (new PropsFile(source, zone), MaterialLook.Read(source, zone));
            Atlas = zone.Lightmaps?.Atlas == null ? null : new AtlasFile(source, zone);
        }

        /// <summary>How far the drawn ground can be off, for decals: at least, and for each metre from the eye.</summary>
        public Vector2 GroundError => Zone.Lods.Aggregate(Vector2.Zero, (most, lod) =>
            Vector2.Max(most, lod.Distance > 0 ? new Vector2(0, lod.Tolerance / lod.Distance) : new Vector2(lod.Tolerance, 0)));

        internal PropModel Model(int number, bool isMirrored) => models.Get((number, isMirrored), key =>
        {
            using MeshData stored = File.ReadMesh(key.Mesh);
            return new PropModel(stored, key.IsMirrored, Looks);
        });
    }

    /// <summary>A chunk's props, made ready to draw. Make it on a thread.</summary>
    public sealed class PropContents
    {
        /// <summary>A batch is not split for its LODs' sake into groups of fewer.</summary>
        const int Fewest = 48;

        public readonly PropChunk Chunk;
        public readonly PropGroup[] Groups;
        /// <summary>Each page's RGBM light and its shadow mask, or null. They are the caller's to dispose of.</summary>
        public readonly (ImageData Light, ImageData Shadow)[] Pages;
        internal readonly ZoneProps Props;
        internal readonly PropInstances Instances;
        readonly AtlasRect[] rects;

        public PropContents(ZoneProps props, PropChunk chunk)
        {
            (Props, Chunk, Instances, rects) = (props, chunk, props.File.ReadInstances(chunk), props.Atlas?.ReadRects(chunk));
            Pages = Array.ConvertAll(rects == null ? Array.Empty<AtlasPage>() : props.Zone.Lightmaps.Atlas.Pages[chunk.Index], page => (
                Image(page, "lightmap_rgbm") ?? throw WorldFormatException.Damaged(props.Source.Describe(Manifest.FileName), "a page of props has no lightmap"),
                Image(page, "shadow_mask")));
            Groups = Instances.Batches.SelectMany(Split).ToArray();
        }

        internal Vector4 RectOf(int instance)
        {
            AtlasRect rect = rects[instance];
            ImageData page = Pages[rect.Page].Light;
            return new Vector4(rect.Column, rect.Row, rect.Columns, rect.Rows) / new Vector4(page.Width, page.Height, page.Width, page.Height);
        }

        ImageData Image(AtlasPage page, string name) => page.Textures.TryGetValue(name, out FileRecord file) ? Png.Read(Props.Source, file, Mipmaps.None) : null;

        /// <summary>By page, and on a grid that suits their distances and their number.</summary>
        IEnumerable<PropGroup> Split(PropBatch batch)
        {
            Prop prop = Props.File.Props[batch.Prop];
            bool isReplaced = Props.Replaced(prop);
            if (!isReplaced && prop.Lods.Length == 0)
                yield break;
            PropModel[] lods = isReplaced ? Array.Empty<PropModel>() : Array.ConvertAll(prop.Lods, mesh => Props.Model(mesh, batch.IsMirrored));
            float near = Math.Min(batch.Distance / 2, lods.Length > 1 ? batch.LodDistance : float.MaxValue);
            Vector3 size = Vector3.Max(batch.LogicBounds.Size, new Vector3(0.001f));
            float cuts = Math.Min(Math.Max(size.X, size.Z) / Math.Max(near, 1), MathF.Floor(MathF.Sqrt(batch.Count / (float)Fewest)));
            cuts = MathF.Ceiling(Math.Max(cuts, MathF.Sqrt(batch.Count / (float)PropGroup.MostInstances)));
            (int, int, int Page) Square(int instance)
            {
                Vector3 at = Vector3.Clamp(Instances.Matrices[instance].Translation - batch.LogicBounds.Min, Vector3.Zero, size) / size * (cuts * 0.9999f);
                return ((int)at.X, (int)at.Z, isReplaced || rects == null || rects[instance].Page == AtlasRect.NoPage ? -1 : rects[instance].Page);
            }
            foreach (var square in Enumerable.Range(batch.Start, batch.Count).GroupBy(Square))
                foreach (var run in square.Select((instance, n) => (instance, n)).GroupBy(one => one.n / PropGroup.MostInstances, one => one.instance))
                    yield return new PropGroup(this, batch, lods, square.Key.Page, run.ToArray());
        }
    }
}
