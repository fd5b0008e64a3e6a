using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>A zone's fog as a texture. Only the rectangles that have changed are uploaded, through a strip of tiles.</summary>
    sealed class FogCanvas : IDisposable
    {
        const int Tile = FogAlpha.Tile, TilesInTheStrip = 32;

        readonly FogField field;
        readonly Texture2D strip = New(new Int2(Tile, Tile * TilesInTheStrip));
        readonly byte[] packed = new byte[Tile * Tile * TilesInTheStrip];

        public FogCanvas(FogField field)
        {
            (this.field, Texture) = (field, New(field.Cells.Size));
            Texture.wrapModeU = field.Cells.WrapsX ? TextureWrapMode.Repeat : TextureWrapMode.Clamp;
            Texture.wrapModeV = field.Cells.WrapsY ? TextureWrapMode.Repeat : TextureWrapMode.Clamp;
            Texture.Fill(field.Alpha.Shown);
        }

        public Texture2D Texture { get; }

        /// <summary>Uploads what the last step of the fade changed.</summary>
        public void Update()
        {
            IReadOnlyList<Window> changed = field.Alpha.Changed;
            if (changed.Count == 0)
                return;
            if (SystemInfo.copyTextureSupport == CopyTextureSupport.None || 4 * Tile * Tile * changed.Count > field.Cells.Count)
                Texture.Fill(field.Alpha.Shown);
            else
                for (int first = 0; first < changed.Count; first += TilesInTheStrip)
                    Upload(changed, first, Math.Min(TilesInTheStrip, changed.Count - first));
        }

        public void Dispose()
        {
            Objects.Free(Texture);
            Objects.Free(strip);
        }

        void Upload(IReadOnlyList<Window> changed, int first, int count)
        {
            for (int slot = 0; slot < count; slot++)
            {
                Window area = changed[first + slot];
                for (int row = 0; row < area.Size.Y; row++)
                    Array.Copy(field.Alpha.Shown, (area.Start.Y + row) * field.Cells.Size.X + area.Start.X, packed, (slot * Tile + row) * Tile, area.Size.X);
            }
            strip.Fill(packed);
            for (int slot = 0; slot < count; slot++)
            {
                Window area = changed[first + slot];
                Graphics.CopyTexture(strip, 0, 0, 0, slot * Tile, area.Size.X, area.Size.Y, Texture, 0, 0, area.Start.X, area.Start.Y);
            }
        }

        static Texture2D New(Int2 size) => Objects.Unsaved(new Texture2D(size.X, size.Y, TextureFormat.Alpha8, false, true) { filterMode = FilterMode.Bilinear });
    }
}
