using System;
using System.Buffers;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Where a named value is in a vertex, counted in floats.</summary>
    public readonly struct MeshAttribute
    {
        public readonly string Name;
        public readonly int Offset, Width;

        public MeshAttribute(string name, int offset, int width) => (Name, Offset, Width) = (name, offset, width);
    }

    /// <summary>A run of indices that have one material. The name "" is none.</summary>
    public readonly struct MeshPart
    {
        public readonly string Material;
        public readonly int Start, Count;

        public MeshPart(string material, int start, int count) => (Material, Start, Count) = (material, start, count);
    }

    /// <summary>
    /// Interleaved float vertices and indices, in Unity's axes and winding, for <c>SetVertexBufferData</c> and
    /// <c>SetIndexBufferData</c>. The arrays are pooled and may be longer than their counts. Dispose of it, on any
    /// thread, once it is uploaded.
    /// </summary>
    public sealed class MeshData : IDisposable
    {
        /// <summary>The most floats in a mesh's vertices, and the most indices.</summary>
        public const int MostValues = 1 << 28;

        public readonly int VertexCount, IndexCount;
        /// <summary>Floats in a vertex.</summary>
        public readonly int Stride;
        /// <summary>In a vertex's order: "position", then "normal" in all but a collider, then the rest.</summary>
        public readonly MeshAttribute[] Attributes;
        Box? bounds;

        internal MeshData(int vertexCount, int indexCount, MeshAttribute[] attributes)
        {
            (VertexCount, IndexCount, SurfaceIndexCount, Attributes) = (vertexCount, indexCount, indexCount, attributes);
            Stride = attributes[attributes.Length - 1].Offset + attributes[attributes.Length - 1].Width;
            Parts = new[] { new MeshPart("", 0, indexCount) };
            Vertices = ArrayPool<float>.Shared.Rent(checked(vertexCount * Stride));
            if (HasWideIndices)
                WideIndices = ArrayPool<int>.Shared.Rent(indexCount);
            else
                ShortIndices = ArrayPool<ushort>.Shared.Rent(indexCount);
        }

        public float[] Vertices { get; private set; }
        /// <summary>Whether there are too many vertices for 16-bit indices.</summary>
        public bool HasWideIndices => VertexCount > ushort.MaxValue;
        /// <summary>Null if the indices are wide.</summary>
        public ushort[] ShortIndices { get; private set; }
        /// <summary>Null unless the indices are wide.</summary>
        public int[] WideIndices { get; private set; }
        /// <summary>They follow each other and cover all the indices. One may be empty.</summary>
        public MeshPart[] Parts { get; internal set; }
        /// <summary>How many indices come before a heightfield's skirts'.</summary>
        public int SurfaceIndexCount { get; internal set; }
        /// <summary>The bound in warped metres on a stored mesh's distance from its source, or 0.</summary>
        public float Error { get; internal set; }

        /// <summary>Of the positions. The first call passes over them all.</summary>
        public Box Bounds => bounds ??= Measure();

        public int Index(int number) => HasWideIndices ? WideIndices[number] : ShortIndices[number];

        public Vector3 Position(int vertex) =>
            new Vector3(Vertices[vertex * Stride], Vertices[vertex * Stride + 1], Vertices[vertex * Stride + 2]);

        public bool Has(string name) => Find(name).Width > 0;

        /// <summary>The attribute of this name, or one of width 0.</summary>
        public MeshAttribute Find(string name)
        {
            foreach (MeshAttribute attribute in Attributes)
                if (attribute.Name == name)
                    return attribute;
            return default;
        }

        /// <summary>
        /// A copy with the position, the normal and then just these attributes, since Unity fixes their order.
        /// Each is cut to its width, and <c>fill</c> stands for what the mesh lacks.
        /// </summary>
        public MeshData Arranged(params (string name, int width, float fill)[] wanted)
        {
            var widths = Array.ConvertAll(wanted, attribute => (attribute.name, attribute.width));
            var copy = new MeshData(VertexCount, IndexCount, Layout(widths))
            {
                Parts = Parts, SurfaceIndexCount = SurfaceIndexCount, Error = Error, bounds = bounds,
            };
            Array.Copy(WideIndices ?? (Array)ShortIndices, copy.WideIndices ?? (Array)copy.ShortIndices, IndexCount);
            float[] from = Vertices, into = copy.Vertices;
            for (int number = 0; number < copy.Attributes.Length; number++)
            {
                MeshAttribute target = copy.Attributes[number], source = Find(target.Name);
                float fill = number < 2 ? 0 : wanted[number - 2].fill;
                for (int vertex = 0; vertex < VertexCount; vertex++)
                    for (int part = 0; part < target.Width; part++)
                        into[vertex * copy.Stride + target.Offset + part] = part < source.Width
                            ? from[vertex * Stride + source.Offset + part] : fill;
            }
            return copy;
        }

        public void Dispose()
        {
            if (Vertices == null)
                return;
            ArrayPool<float>.Shared.Return(Vertices);
            if (HasWideIndices)
                ArrayPool<int>.Shared.Return(WideIndices);
            else
                ArrayPool<ushort>.Shared.Return(ShortIndices);
            (Vertices, WideIndices, ShortIndices) = (null, null, null);
        }

        /// <summary>The position, the normal, and these after them.</summary>
        internal static MeshAttribute[] Layout(params (string Name, int Width)[] others)
        {
            var attributes = new MeshAttribute[2 + others.Length];
            (attributes[0], attributes[1]) = (new MeshAttribute("position", 0, 3), new MeshAttribute("normal", 3, 3));
            for (int i = 0, offset = 6; i < others.Length; offset += others[i++].Width)
                attributes[2 + i] = new MeshAttribute(others[i].Name, offset, others[i].Width);
            return attributes;
        }

        /// <summary>Makes room for a mesh whose streams follow, if the section is long enough to hold them.</summary>
        internal static MeshData For(Cursor cursor, int vertices, long triangles, int streams, MeshAttribute[] attributes)
        {
            MeshAttribute last = attributes[attributes.Length - 1];
            if (vertices == 0 || triangles == 0
                || Math.Max((long)vertices * (last.Offset + last.Width), 3 * triangles) > MostValues)
                throw cursor.Damaged($"a mesh is empty, or has over {MostValues} values");
            cursor.Expect((long)streams * vertices + 3 * triangles);
            return new MeshData(vertices, 3 * (int)triangles, attributes);
        }

        Box Measure()
        {
            Vector3 low = Position(0), high = low;
            for (int vertex = 1; vertex < VertexCount; vertex++)
                (low, high) = (Vector3.Min(low, Position(vertex)), Vector3.Max(high, Position(vertex)));
            return new Box(low, high);
        }
    }
}
