using System;
using System.Buffers;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace CurvedWorld
{
    /// <summary>An array from the shared pool, which may be longer than was asked and is not cleared.</summary>
    readonly struct Rented<T> : IDisposable
    {
        public readonly T[] Array;
        public readonly int Length;

        public Rented(int length) => (Array, Length) = (ArrayPool<T>.Shared.Rent(length), length);

        public Span<T> Span => new Span<T>(Array, 0, Length);

        public void Dispose() => ArrayPool<T>.Shared.Return(Array);
    }

    /// <summary>
    /// Reads an inflated section from front to back. Every platform of Unity's is little-endian, as the files are.
    /// </summary>
    sealed class Cursor : IDisposable
    {
        readonly Container file;
        readonly Rented<byte> bytes;
        int offset;

        public Cursor(Container file, Rented<byte> bytes) => (this.file, this.bytes) = (file, bytes);

        public int Remaining => bytes.Length - offset;

        public void Dispose() => bytes.Dispose();

        public WorldFormatException Damaged(string problem) => file.Damaged(problem);

        /// <summary>Checks that so many bytes are left, before room is made for what they hold.</summary>
        public void Expect(long size)
        {
            if (size > Remaining)
                throw Damaged("a section ends early");
        }

        public void Finish()
        {
            if (Remaining != 0)
                throw Damaged("a section has bytes left over");
        }

        public ReadOnlySpan<byte> Take(long size)
        {
            Expect(size);
            offset += (int)size;
            return new ReadOnlySpan<byte>(bytes.Array, offset - (int)size, (int)size);
        }

        public int Int() => MemoryMarshal.Read<int>(Take(4));

        public float Float() => MemoryMarshal.Read<float>(Take(4));

        public double Double() => MemoryMarshal.Read<double>(Take(8));

        public int Count()
        {
            int count = Int();
            return count >= 0 ? count : throw Damaged("a count is larger than it can be");
        }

        public string Text() => Encoding.UTF8.GetString(Take(Count()));

        public Box Box()
        {
            var box = new Box(Axes.ToUnity(Float(), Float(), Float()), Axes.ToUnity(Float(), Float(), Float()));
            return box.IsSound ? box : throw Damaged("a box is inside out or not finite");
        }

        public void Stream(int[] values) => Stream(values, 0, values.Length);

        /// <summary>Fills part of an array from a stream of planes of zigzagged bytes.</summary>
        public void Stream(int[] values, int start, int count)
        {
            int width = Take(1)[0];
            if (width < 1 || width > 4)
                throw Damaged($"a stream is {width} bytes wide");
            (byte[] planes, int at, int end) = (bytes.Array, offset, start + count);
            Take((long)width * count);
            int done = Vector.IsHardwareAccelerated && width <= 2 ? JoinVectors(at, width, values.AsSpan(start, count)) : 0;
            if (width == 1)
                for (int i = start + done, from = at + done; i < end; i++, from++)
                    values[i] = Unzigzag(planes[from]);
            else if (width == 2)
                for (int i = start + done, from = at + done; i < end; i++, from++)
                    values[i] = Unzigzag(planes[from] | planes[from + count] << 8);
            else
                for (int i = start; i < end; i++, at++)
                    values[i] = Unzigzag(planes[at] | planes[at + count] << 8 | planes[at + 2 * count] << 16
                        | (width == 4 ? planes[at + 3 * count] << 24 : 0));
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static int Unzigzag(int zigzag) => (int)((uint)zigzag >> 1) ^ -(zigzag & 1);

        /// <summary>
        /// Decodes the whole vectors of a stream one or two bytes wide, as nearly all are. Gives how many values that was.
        /// </summary>
        int JoinVectors(int start, int width, Span<int> values)
        {
            int lanes = Vector<byte>.Count, blocks = values.Length / lanes;
            Span<Vector<int>> into = MemoryMarshal.Cast<int, Vector<int>>(values);
            for (int block = 0; block < blocks; block++)
            {
                int at = start + block * lanes;
                Vector.Widen(new Vector<byte>(bytes.Array, at), out Vector<ushort> first, out Vector<ushort> second);
                if (width == 2)
                {
                    Vector.Widen(new Vector<byte>(bytes.Array, at + values.Length), out Vector<ushort> firstHigh,
                        out Vector<ushort> secondHigh);
                    first += firstHigh * new Vector<ushort>(256);
                    second += secondHigh * new Vector<ushort>(256);
                }
                Vector.Widen(first, out Vector<uint> a, out Vector<uint> b);
                Vector.Widen(second, out Vector<uint> c, out Vector<uint> d);
                into[4 * block] = Unzigzag(a);
                into[4 * block + 1] = Unzigzag(b);
                into[4 * block + 2] = Unzigzag(c);
                into[4 * block + 3] = Unzigzag(d);
            }
            return blocks * lanes;
        }

        // .NET Standard's vectors cannot shift, so 16 bits are halved as floats, which is exact.
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static Vector<int> Unzigzag(Vector<uint> zigzag)
        {
            Vector<int> value = Vector.AsVectorInt32(zigzag);
            return Vector.ConvertToInt32(Vector.ConvertToSingle(value) * new Vector<float>(0.5f)) ^ -(value & Vector<int>.One);
        }
    }
}
