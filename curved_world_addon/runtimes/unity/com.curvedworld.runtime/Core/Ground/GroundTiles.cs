using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>The images that the ground's shaders take for each chunk. Any thread may call it.</summary>
    public sealed class GroundTiles
    {
        public const int Albedo = 0, Normal = 1, Light = 2, Shadow = 3, Paint = 5;
        /// <summary>The shaders' names for them. Each has the bit of its number in <c>_TilesPresent</c>.</summary>
        public static readonly string[] Properties = { "_AlbedoTile", "_NormalTile", "_LightTile", "_ShadowTile", "_OcclusionTile", "_PaintTile" };
        static readonly string[] Baked = { "albedo", "normal", "lightmap_rgbm", "shadow_mask", "occlusion" };
        const string Splat = "splat";

        readonly IFileSource source;
        readonly ZoneRecord zone;
        readonly string mask;
        readonly bool hasAlbedo;

        /// <param name="look">A heightfield's exported material, or null.</param>
        /// <param name="isReplaced">Whether the game's own material has its place, so that Blender's colours must not show.</param>
        public GroundTiles(IFileSource source, ZoneRecord zone, MaterialLook look, bool isReplaced)
        {
            (this.source, this.zone, hasAlbedo) = (source, zone, !isReplaced);
            if (zone.Paint?.Layers.Length > 0)
                mask = Splat;
            else if (!zone.IsMesh && !isReplaced)
                mask = look != null ? look.Attributes.Colour : zone.Paint?.Colours.Select(name => "colour:" + name).FirstOrDefault();
        }

        /// <summary>Whether the paint tile holds colours, which multiply the material's.</summary>
        public bool PaintsColours => mask != null && mask != Splat;

        public bool IsSrgb(int tile) => tile == Albedo || tile == Paint && PaintsColours;

        /// <summary>Null if the chunk lacks that tile.</summary>
        public FileRecord FileOf(ChunkRecord chunk, int tile)
        {
            string name = tile == Paint ? mask : tile == Albedo && !hasAlbedo ? null : Baked[tile];
            return name != null && (tile == Paint ? chunk.Masks : chunk.Textures).TryGetValue(name, out FileRecord file) ? file : null;
        }

        /// <summary>The bits of the tiles that a chunk has.</summary>
        public int Present(ChunkRecord chunk) => Enumerable.Range(0, Properties.Length).Sum(tile => FileOf(chunk, tile) == null ? 0 : 1 << tile);

        /// <summary>The zone's layer for each channel of a chunk's weights, or −1.</summary>
        public static Vector4 LayersOf(ChunkRecord chunk)
        {
            int At(int channel) => channel < chunk.Layers.Length ? chunk.Layers[channel] : -1;
            return new Vector4(At(0), At(1), At(2), At(3));
        }

        /// <summary>On the main thread: reads each of a chunk's tiles in a job of its own, and calls <paramref name="done"/> after the last.</summary>
        public List<Job> ReadEach(ChunkRecord chunk, Jobs jobs, float urgency, Func<ChunkRecord, int, ImageData> read, Action<int, ImageData> take, Action done)
        {
            int[] present = Enumerable.Range(0, Properties.Length).Where(tile => FileOf(chunk, tile) != null).ToArray();
            int left = present.Length;
            if (left == 0)
                done();
            return present.Select(tile => jobs.Submit(() => read(chunk, tile), image =>
            {
                take(tile, image);
                if (--left == 0)
                    done();
            }, urgency)).ToList();
        }

        /// <summary>A tile that the chunk has, with its mipmaps.</summary>
        public ImageData Read(ChunkRecord chunk, int tile) => Png.Read(source, FileOf(chunk, tile), IsSrgb(tile) ? Mipmaps.Srgb : Mipmaps.Linear);

        /// <summary>The same for a texture array: a chunk that is cut short is in the bottom left of a whole chunk's tile.</summary>
        public ImageData ReadWhole(ChunkRecord chunk, int tile)
        {
            Int2 extent = zone.Grid.Extent(chunk.Index);
            int cells = zone.Grid.ChunkCells;
            if (extent == new Int2(cells, cells))
                return Read(chunk, tile);
            using ImageData image = Png.Read(source, FileOf(chunk, tile), Mipmaps.None);
            // Paint has a texel on each border, and a baked tile has a gutter of a ninth.
            int Whole(int texels, int along) => tile == Paint ? (texels - 1) * cells / along + 1 : 9 * texels / ((8 * along + cells - 1) / cells + 1);
            Int2 size = new Int2(Whole(image.Width, extent.X), Whole(image.Height, extent.Y));
            if (Math.Max(size.X, size.Y) > Png.LargestSide)
                throw WorldFormatException.Damaged(source.Describe(FileOf(chunk, tile).Path), "it is too large for its chunk");
            var whole = new ImageData(size.X, size.Y, image.Channels, true);
            for (int row = 0, into = 0; row < size.Y; row++)
                for (int column = 0; column < size.X; column++)
                    for (int from = (Math.Min(row, image.Height - 1) * image.Width + Math.Min(column, image.Width - 1)) * image.Channels, end = from + image.Channels; from < end;)
                        whole.Pixels[into++] = image.Pixels[from++];
            whole.FillMipmaps(IsSrgb(tile));
            return whole;
        }
    }
}
