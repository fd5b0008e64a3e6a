using System;
using System.Buffers;

namespace CurvedWorld
{
    /// <summary>
    /// Whether an image gets mipmaps, and whether its colours are averaged as they are or as sRGB. Alpha is always data.
    /// </summary>
    public enum Mipmaps { None, Linear, Srgb }

    /// <summary>
    /// An image as Unity's R8 or RGBA32 holds it: the bottom row first, then each mipmap down to 1 × 1. Dispose of it, on any
    /// thread, once it is uploaded.
    /// </summary>
    public sealed class ImageData : IDisposable
    {
        const int LinearSteps = 65535;
        static readonly ushort[] ToLinear = new ushort[256];
        static readonly byte[] ToSrgb = new byte[LinearSteps + 1];

        /// <summary>Channels are 1 or 4.</summary>
        public readonly int Width, Height, Channels;
        /// <summary>The levels, counting the image itself, and their bytes together.</summary>
        public readonly int MipCount, Length;

        static ImageData()
        {
            static double Linear(double code) =>
                LinearSteps * (code < 0.04045 ? code / 12.92 : Math.Pow((code + 0.055) / 1.055, 2.4));
            for (int code = 0, light = 0; code < 256; code++)
            {
                ToLinear[code] = (ushort)Math.Round(Linear(code / 255.0));
                for (double end = Math.Min(Linear((code + 0.5) / 255), LinearSteps); light <= end; light++)
                    ToSrgb[light] = (byte)code;
            }
        }

        internal ImageData(int width, int height, int channels, bool hasMipmaps)
        {
            (Width, Height, Channels, MipCount) = (width, height, channels, 1);
            while (hasMipmaps && Math.Max(width, height) >> MipCount > 0)
                MipCount++;
            Length = OffsetOf(MipCount);
            Pixels = ArrayPool<byte>.Shared.Rent(Length);
        }

        /// <summary>Pooled, and so perhaps longer than <see cref="Length"/>.</summary>
        public byte[] Pixels { get; private set; }

        public Int2 SizeOf(int level) => new Int2(Math.Max(Width >> level, 1), Math.Max(Height >> level, 1));

        /// <summary>Where a level starts in <see cref="Pixels"/>.</summary>
        public int OffsetOf(int level) =>
            level == 0 ? 0 : OffsetOf(level - 1) + SizeOf(level - 1).X * SizeOf(level - 1).Y * Channels;

        public void Dispose()
        {
            if (Pixels != null)
                ArrayPool<byte>.Shared.Return(Pixels);
            Pixels = null;
        }

        /// <summary>
        /// Makes each texel the mean of the area that it covers a level up, so an odd size drops no row and shifts nothing.
        /// </summary>
        internal void FillMipmaps(bool isSrgb)
        {
            for (int level = 1; level < MipCount; level++)
                for (int channel = 0; channel < Channels; channel++)
                    Reduce(level, channel, isSrgb && channel < 3);
        }

        void Reduce(int level, int channel, bool isSrgb)
        {
            Int2 from = SizeOf(level - 1), to = SizeOf(level);
            using var line = new Rented<float>(from.X);
            byte[] pixels = Pixels;
            ushort[] toLinear = ToLinear;
            Span<float> sums = line.Span;
            int source = OffsetOf(level - 1) + channel, target = OffsetOf(level) + channel, channels = Channels;
            float scale = 1f / from.X / from.Y;
            for (int row = 0; row < to.Y; row++)
            {
                sums.Clear();
                for (int tap = 0; tap < Taps(from.Y); tap++)
                {
                    float weight = Weight(from.Y, row, tap) * scale;
                    for (int x = 0, at = source + (2 * row + tap) * from.X * channels; x < sums.Length; x++, at += channels)
                        sums[x] += weight * (isSrgb ? toLinear[pixels[at]] : pixels[at]);
                }
                for (int column = 0, taps = Taps(from.X); column < to.X; column++, target += channels)
                {
                    float mean = 0.5f;
                    for (int tap = 0; tap < taps; tap++)
                        mean += Weight(from.X, column, tap) * sums[2 * column + tap];
                    pixels[target] = isSrgb ? ToSrgb[(int)mean] : (byte)mean;
                }
            }
        }

        static int Taps(int size) => size == 1 ? 1 : 2 + (size & 1);

        // The share of the smaller level's texel that comes from texel 2 × place + tap, times the larger level's size.
        static int Weight(int size, int place, int tap) =>
            size == 1 ? 1 : (size & 1) == 0 || tap == 1 ? size / 2 : tap == 0 ? size / 2 - place : place + 1;
    }
}
