using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>
    /// The tiles round the player in texture arrays, so that one material draws all patches. A chunk keeps its layer while
    /// it is in the window, so a move loads only the new edge, and a lap round a loop loads nothing.
    /// </summary>
    sealed class TileCache : IDisposable
    {
        /// <summary>Its square is the most layers that every GPU allows an array.</summary>
        const int LargestSide = 16;

        readonly Zone zone;
        readonly GroundTiles tiles;
        readonly Material material;
        readonly ChunkWindow window;
        readonly Texture2DArray[] arrays = new Texture2DArray[GroundTiles.Properties.Length];
        readonly Dictionary<Int2, (int Layer, List<Job> Jobs)> held = new Dictionary<Int2, (int, List<Job>)>();
        readonly Stack<int> free;
        readonly Vector4[] entries;
        readonly Texture2D table;
        readonly int capacity;
        bool isStale = true;

        public TileCache(Zone zone, GroundTiles tiles, Material material)
        {
            (this.zone, this.tiles, this.material, window) = (zone, tiles, material, new ChunkWindow(zone.Grid));
            Int2 counts = zone.Grid.ChunkCounts;
            Side = SideFor(zone);
            capacity = Math.Min(Side.X + 1, counts.X) * Math.Min(Side.Y + 1, counts.Y);
            free = new Stack<int>(Enumerable.Range(0, capacity));
            entries = new Vector4[2 * counts.X * counts.Y];
            material.SetTexture("_TileTable", table = Uploads.Table(2 * counts.X, counts.Y, TextureFormat.RGBAFloat));
            window.Entered += Enter;
            window.Left += Leave;
        }

        /// <summary>The chunks along it that are sure to be held. The zone's window lingers, and is then one longer.</summary>
        public Int2 Side { get; }

        public static Int2 SideFor(Zone zone) => new Int2(Math.Min(zone.Side.X, LargestSide - 1), Math.Min(zone.Side.Y, LargestSide - 1));

        public void Update()
        {
            bool fits = zone.Window.Size.X <= Side.X + 1 && zone.Window.Size.Y <= Side.Y + 1;
            window.MoveTo(fits ? zone.Window : zone.Grid.WindowRound(zone.Focus.ToCore(), Side));
            if (isStale)
                table.Fill(entries);
            isStale = false;
        }

        public void Dispose()
        {
            window.MoveTo(default);
            Array.ForEach(arrays, Objects.Free);
            Objects.Free(table);
        }

        void Enter(Int2 index)
        {
            if (!(zone.Record.ChunkAt(index) is ChunkRecord chunk))
                return;
            int layer = free.Pop();
            held[index] = (layer, tiles.ReadEach(chunk, zone.Level.Jobs, zone.DistanceTo(chunk), tiles.ReadWhole,
                (tile, image) => Store(chunk, tile, image, layer),
                () => List(index, new Vector4(layer, tiles.Present(chunk), 0, 0), GroundTiles.LayersOf(chunk).ToUnity())));
        }

        void Leave(Int2 index)
        {
            if (!held.Remove(index, out var place))
                return;
            place.Jobs.ForEach(job => job.Cancel());
            free.Push(place.Layer);
            List(index, default, default);
        }

        void List(Int2 index, Vector4 place, Vector4 layers)
        {
            int at = 2 * (index.Y * zone.Grid.ChunkCounts.X + index.X);
            (entries[at], entries[at + 1], isStale) = (place, layers, true);
        }

        void Store(ChunkRecord chunk, int tile, ImageData image, int layer)
        {
            Texture2D one = image.ToTexture(tiles.IsSrgb(tile));
            if (!arrays[tile])
            {
                arrays[tile] = Uploads.Pool(one.width, one.height, capacity, one.format, true, tiles.IsSrgb(tile));
                material.SetTexture(GroundTiles.Properties[tile], arrays[tile]);
            }
            bool fits = one.width == arrays[tile].width && one.height == arrays[tile].height && one.format == arrays[tile].format;
            if (fits)
                Graphics.CopyTexture(one, 0, arrays[tile], layer);
            Objects.Free(one);
            if (!fits)
                throw WorldFormatException.Damaged(zone.Level.Source.Describe(tiles.FileOf(chunk, tile).Path), "it is unlike the other chunks' tiles");
        }
    }
}
