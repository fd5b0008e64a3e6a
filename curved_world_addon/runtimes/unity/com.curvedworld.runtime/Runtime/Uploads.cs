using System;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>Hands what Core has read to Unity. The caller frees the result with <see cref="Objects.Free"/>.</summary>
    public static class Uploads
    {
        // The reader has checked the indices.
        const MeshUpdateFlags Trusted = MeshUpdateFlags.DontValidateIndices | MeshUpdateFlags.DontRecalculateBounds;

        /// <summary>A readable mesh with a submesh for each part. <paramref name="roles"/> are its attributes', in Unity's order.</summary>
        public static Mesh ToMesh(this MeshData data, params VertexAttribute[] roles)
        {
            Mesh mesh = Objects.Unsaved(new Mesh());
            mesh.SetVertexBufferParams(data.VertexCount, roles.Select(
                (role, i) => new VertexAttributeDescriptor(role, VertexAttributeFormat.Float32, data.Attributes[i].Width)).ToArray());
            mesh.SetVertexBufferData(data.Vertices, 0, 0, data.VertexCount * data.Stride, 0, Trusted);
            mesh.SetIndexBufferParams(data.IndexCount, data.HasWideIndices ? IndexFormat.UInt32 : IndexFormat.UInt16);
            if (data.HasWideIndices)
                mesh.SetIndexBufferData(data.WideIndices, 0, 0, data.IndexCount, Trusted);
            else
                mesh.SetIndexBufferData(data.ShortIndices, 0, 0, data.IndexCount, Trusted);
            Bounds bounds = data.Bounds.ToUnity();
            mesh.subMeshCount = data.Parts.Length;
            for (int i = 0; i < data.Parts.Length; i++)
                mesh.SetSubMesh(i, new SubMeshDescriptor(data.Parts[i].Start, data.Parts[i].Count) { bounds = bounds, vertexCount = data.VertexCount }, Trusted);
            mesh.bounds = bounds;
            return mesh;
        }

        /// <summary>A readable mesh of positions alone.</summary>
        public static Mesh ToMesh((System.Numerics.Vector3[] Vertices, int[] Indices) faces)
        {
            Mesh mesh = Objects.Unsaved(new Mesh { indexFormat = faces.Vertices.Length > ushort.MaxValue ? IndexFormat.UInt32 : IndexFormat.UInt16 });
            mesh.vertices = Array.ConvertAll(faces.Vertices, vertex => vertex.ToUnity());
            mesh.triangles = faces.Indices;
            return mesh;
        }

        /// <summary>On the main thread: gives what cooks a readable mesh for its colliders, which any thread may call.</summary>
        public static Action Cooking(this Mesh mesh, bool isConvex)
        {
#if UNITY_6000_4_OR_NEWER
            EntityId id = mesh.GetEntityId();
#else
            int id = mesh.GetInstanceID();
#endif
            return () => Physics.BakeMesh(id, isConvex);
        }

        /// <summary>A clamped texture with the image's own mipmaps, which keeps no copy in memory. It disposes of the image.</summary>
        public static Texture2D ToTexture(this ImageData image, bool isSrgb)
        {
            using (image)
            {
                TextureFormat format = image.Channels == 1 ? TextureFormat.R8 : TextureFormat.RGBA32;
                Texture2D texture = Objects.Unsaved(new Texture2D(image.Width, image.Height, format, image.MipCount > 1, !isSrgb));
                for (int level = 0; level < image.MipCount; level++)
                    texture.SetPixelData(image.Pixels, level, image.OffsetOf(level));
                (texture.wrapMode, texture.filterMode, texture.anisoLevel) = (TextureWrapMode.Clamp, FilterMode.Trilinear, 4);
                texture.Apply(false, true);
                return texture;
            }
        }

        /// <summary>An array that is on the GPU alone, for <c>Graphics.CopyTexture</c> to fill a layer at a time.</summary>
        public static Texture2DArray Pool(int width, int height, int layers, TextureFormat format, bool isFiltered, bool isSrgb)
        {
            Texture2DArray pool = Objects.Unsaved(new Texture2DArray(width, height, layers, format, isFiltered, !isSrgb));
            (pool.wrapMode, pool.filterMode, pool.anisoLevel) = (TextureWrapMode.Clamp, isFiltered ? FilterMode.Trilinear : FilterMode.Point, isFiltered ? 4 : 0);
            pool.Apply(false, true);
            return pool;
        }

        /// <summary>A texture of numbers, which <see cref="Fill"/> sets.</summary>
        public static Texture2D Table(int width, int height, TextureFormat format) =>
            Objects.Unsaved(new Texture2D(width, height, format, false, true) { filterMode = FilterMode.Point, wrapMode = TextureWrapMode.Clamp });

        /// <summary>Sets all of a table, row by row from the bottom.</summary>
        public static void Fill<T>(this Texture2D table, T[] texels)
        {
            table.SetPixelData(texels, 0);
            table.Apply(false, false);
        }
    }
}
