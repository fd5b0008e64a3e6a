using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using Object = UnityEngine.Object;

namespace CurvedWorld.Unity
{
    /// <summary>What all of a zone's ground shares: its grid, its splat layers or its material, and its far map.</summary>
    sealed class Palette : IDisposable
    {
        /// <summary>The layers' images share an array, so they all take the size of the largest, up to this.</summary>
        const int LargestSide = 1024;
        static readonly string[] Kinds = { "albedo", "normal", "roughness", "height" };
        static readonly Vector4 Grass = new Vector4(0.13f, 0.2f, 0.06f, 1);

        readonly Zone zone;
        readonly Dictionary<string, Vector4> vectors = new Dictionary<string, Vector4> { ["_PlainColour"] = Grass };
        readonly Dictionary<string, Texture> textures = new Dictionary<string, Texture>();
        readonly List<Object> owned = new List<Object>();
        float hasBase;

        public Palette(Zone zone) => this.zone = zone;

        public GroundTiles Tiles { get; private set; }

        /// <summary>Reads its images at once, since only the main thread can decode the author's.</summary>
        public void Open()
        {
            ZoneRecord record = zone.Record;
            PaintRecord paint = record.Paint;
            bool hasLayers = paint?.Layers.Length > 0, hasMaterial = paint != null && !hasLayers && !record.IsMesh;
            Material own = hasMaterial && zone.Level.map ? zone.Level.map.MaterialFor(paint.Material) : null;
            MaterialLook look = hasMaterial ? MaterialLook.Read(zone.Level.Source, record).GetValueOrDefault(paint.Material) : null;
            Tiles = new GroundTiles(zone.Level.Source, record, look, own);
            if (hasLayers)
                UseLayers(paint.Layers);
            else if (own)
                UseOwn(own, UvOf(paint, null));
            else if (look != null)
                UseLook(look, paint);
            else if (record.IsMesh || Tiles.PaintsColours)
                UseBase(Tiles.PaintsColours ? new Vector4(1, 1, 1, 1) : MaterialLook.Plain.BaseColour.ToUnity(), null);
            if (record.Surface != null && !own)
            {
                Texture2D far = Own(Png.Read(zone.Level.Source, record.Surface.FarMap, Mipmaps.Srgb).ToTexture(true));
                far.wrapMode = TextureWrapMode.Repeat;
                textures["_FarMap"] = far;
            }
        }

        /// <summary>A material with all that is the same over the zone, and no tiles. The caller frees it.</summary>
        public Material NewMaterial(string shader)
        {
            Material material = Objects.Unsaved(new Material(Shader.Find(shader)));
            Grid grid = zone.Grid;
            var (column, row) = grid.ExactCells(default);
            Vector3 east = grid.Offset(1, 0).ToUnity() / (grid.Spacing.X * grid.Spacing.X), north = grid.Offset(0, 1).ToUnity() / (grid.Spacing.Y * grid.Spacing.Y);
            material.SetVector("_CellsU", new Vector4(east.x, 0, east.z, (float)column));
            material.SetVector("_CellsV", new Vector4(north.x, 0, north.z, (float)row));
            material.SetVector("_GridCells", new Vector4(grid.Cells.X, grid.Cells.Y, grid.WrapsX ? 1 : 0, grid.WrapsY ? 1 : 0));
            material.SetFloat("_ChunkCells", grid.ChunkCells);
            material.SetFloat("_HasBase", hasBase);
            foreach (var (name, value) in vectors)
                material.SetVector(name, value);
            foreach (var (name, value) in textures)
                material.SetTexture(name, value);
            zone.Bind(material);
            return material;
        }

        public void Dispose() => owned.ForEach(Objects.Free);

        T Own<T>(T made) where T : Object
        {
            owned.Add(made);
            return Objects.Unsaved(made);
        }

        static (Vector3 U, Vector3 V) UvOf(PaintRecord paint, string attribute)
        {
            if (paint.UvMaps.Length == 0)
                return (new Vector3(1, 0, 0), new Vector3(0, 1, 0));
            UvMap map = paint.UvMaps[Math.Max(Array.FindIndex(paint.UvMaps, named => "uv:" + named.Name == attribute), 0)].Map;
            return (map.U.ToUnity(), map.V.ToUnity());
        }

        void UseBase(Vector4 colour, Texture image, Vector3 u = default, Vector3 v = default)
        {
            (hasBase, vectors["_BaseColor"], vectors["_BaseU"], vectors["_BaseV"]) = (image ? 2 : 1, colour, u, v);
            if (image)
                textures["_BaseMap"] = image;
            else if (!Tiles.PaintsColours)
                vectors["_PlainColour"] = colour;
        }

        void UseOwn(Material own, (Vector3 U, Vector3 V) uv)
        {
            Vector2 scale = own.mainTextureScale, offset = own.mainTextureOffset;
            UseBase(own.color.linear, own.mainTexture, uv.U * scale.x + Vector3.forward * offset.x, uv.V * scale.y + Vector3.forward * offset.y);
        }

        void UseLook(MaterialLook look, PaintRecord paint)
        {
            TextureUse use = look.ColourMap;
            var (u, v) = UvOf(paint, use?.IsSecond == true ? look.Attributes.SecondUv : look.Attributes.Uv);
            Vector3 Row(System.Numerics.Vector3 row) => u * row.X + v * row.Y + Vector3.forward * row.Z;
            if (use == null)
                UseBase(look.BaseColour.ToUnity(), null);
            else
                UseBase(look.BaseColour.ToUnity(), Load(use.File), Row(use.U), Row(use.V));
        }

        void UseLayers(PaintLayer[] layers)
        {
            var images = new List<Texture>();
            var table = new List<Vector4>();
            foreach (PaintLayer layer in layers)
            {
                Material own = zone.Level.map ? zone.Level.map.LayerFor(layer.Name) : null;
                int Slot(int kind)
                {
                    Texture image = own ? (kind == 0 ? own.mainTexture : null) : layer.Textures.TryGetValue(Kinds[kind], out FileRecord file) ? Load(file) : null;
                    if (image)
                        images.Add(image);
                    return image ? images.Count - 1 : -1;
                }
                Vector4 colour = own ? (Vector4)own.color.linear : (Vector4)layer.Colour.ToUnity();
                colour.w = 1;
                table.AddRange(new Vector4[] { colour, layer.Uv.U.ToUnity(), layer.Uv.V.ToUnity(), new Vector4(Slot(0), Slot(1), Slot(2), Slot(3)) });
            }
            vectors["_PlainColour"] = table[0];
            Texture2D rows = Own(Uploads.Table(4, layers.Length, TextureFormat.RGBAFloat));
            rows.Fill(table.ToArray());
            textures["_LayerTable"] = rows;
            if (images.Count > 0)
                textures["_LayerImages"] = Stacked(images);
            owned.Intersect(images).ToList().ForEach(Objects.Free);
        }

        Texture2D Load(FileRecord file)
        {
            Texture2D image = Own(new Texture2D(2, 2, TextureFormat.RGBA32, true, false));
            return image.LoadImage(zone.Level.Source.ReadAll(file), true)
                ? image : throw WorldFormatException.Damaged(zone.Level.Source.Describe(file.Path), "it is no PNG or JPEG image");
        }

        // The GPU scales them, which also serves the game's own textures, though they are compressed and unreadable.
        Texture2DArray Stacked(List<Texture> images)
        {
            int side = Math.Min(Mathf.NextPowerOfTwo(images.Max(image => Math.Max(image.width, image.height))), LargestSide);
            Texture2DArray array = Own(new Texture2DArray(side, side, images.Count, TextureFormat.RGBA32, true, true) { filterMode = FilterMode.Trilinear, anisoLevel = 4 });
            var scaled = new Texture2D(side, side, TextureFormat.RGBA32, false, true);
            var before = (RenderTexture.active, GL.sRGBWrite);
            for (int slot = 0; slot < images.Count; slot++)
            {
                // Written as it was read, so that the bytes stay the same.
                RenderTextureReadWrite encoding = images[slot].isDataSRGB ? RenderTextureReadWrite.sRGB : RenderTextureReadWrite.Linear;
                RenderTexture target = RenderTexture.GetTemporary(side, side, 0, RenderTextureFormat.ARGB32, encoding);
                GL.sRGBWrite = true; // the editor's windows turn it off
                Graphics.Blit(images[slot], target);
                RenderTexture.active = target;
                scaled.ReadPixels(new Rect(0, 0, side, side), 0, 0, false);
                array.SetPixels32(scaled.GetPixels32(), slot);
                (RenderTexture.active, GL.sRGBWrite) = before;
                RenderTexture.ReleaseTemporary(target);
            }
            Objects.Free(scaled);
            array.Apply(true, true);
            return array;
        }
    }
}
