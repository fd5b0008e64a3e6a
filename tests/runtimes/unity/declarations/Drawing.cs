// Unity's meshes, materials, textures and renderers.
using UnityEngine.Rendering;

namespace UnityEngine
{
    public sealed partial class Camera : Behaviour
    {
        public static extern Camera main { get; }
        public extern bool orthographic { get; set; }
        public extern bool stereoEnabled { get; }
        public extern float farClipPlane { get; set; }
    }

    public sealed partial class Shader : Object
    {
        public static extern Shader Find(string name);
        public static extern int PropertyToID(string name);
    }

    public partial class Material : Object
    {
        public extern Material(Shader shader);
        public extern Material(Material source);
        public extern void EnableKeyword(string keyword);
        public extern void SetFloat(string name, float value);
        public extern void SetVector(string name, Vector4 value);
        public extern void SetTexture(string name, Texture value);
    }

    public enum FilterMode { Point, Bilinear, Trilinear }
    public enum TextureWrapMode { Repeat, Clamp, Mirror }
    public enum TextureFormat { Alpha8 = 1, RGBA32 = 4, RGBAHalf = 17, RFloat = 18, RGBAFloat = 20, R8 = 63 }

    public partial class Texture : Object
    {
        public extern int width { get; }
        public extern int height { get; }
        public extern int anisoLevel { get; set; }
        public extern FilterMode filterMode { get; set; }
        public extern TextureWrapMode wrapMode { get; set; }
    }

    public sealed partial class Texture2D : Texture
    {
        public extern Texture2D(int width, int height, TextureFormat textureFormat, bool mipChain, bool linear);
        public extern void SetPixelData<T>(T[] data, int mipLevel, int sourceDataStartIndex = 0);
        public extern void Apply(bool updateMipmaps, bool makeNoLongerReadable);
    }

    public static partial class ImageConversion { public static extern bool LoadImage(this Texture2D tex, byte[] data, bool markNonReadable); }

    public sealed partial class Mesh : Object
    {
        public extern Mesh();
        public extern Bounds bounds { get; set; }
        public extern int subMeshCount { get; set; }
        public extern void SetVertexBufferParams(int vertexCount, params VertexAttributeDescriptor[] attributes);
        public extern void SetVertexBufferData<T>(T[] data, int dataStart, int meshBufferStart, int count, int stream = 0, MeshUpdateFlags flags = MeshUpdateFlags.Default) where T : struct;
        public extern void SetIndexBufferParams(int indexCount, IndexFormat format);
        public extern void SetIndexBufferData<T>(T[] data, int dataStart, int meshBufferStart, int count, MeshUpdateFlags flags = MeshUpdateFlags.Default) where T : struct;
        public extern void SetSubMesh(int index, SubMeshDescriptor desc, MeshUpdateFlags flags = MeshUpdateFlags.Default);
        public extern void UploadMeshData(bool markNoLongerReadable);
    }

    public enum MeshTopology { Triangles }
    public sealed partial class MeshFilter : Component { public extern Mesh sharedMesh { get; set; } }

    public partial class Renderer : Component
    {
        public extern bool enabled { get; set; }
        public extern Bounds bounds { get; set; }
        public extern Material sharedMaterial { get; set; }
        public extern Material[] sharedMaterials { get; set; }
        public extern ShadowCastingMode shadowCastingMode { get; set; }
        public extern LightProbeUsage lightProbeUsage { get; set; }
        public extern bool allowOcclusionWhenDynamic { get; set; }
    }

    public partial class MeshRenderer : Renderer { }
}

namespace UnityEngine.Rendering
{
    public enum ShadowCastingMode { Off, On, TwoSided, ShadowsOnly }
    public enum LightProbeUsage { Off, BlendProbes, UseProxyVolume, CustomProvided = 4 }
    public enum IndexFormat { UInt16, UInt32 }
    public enum VertexAttribute { Position, Normal, Tangent, Color, TexCoord0, TexCoord1, TexCoord2, TexCoord3 }
    public enum VertexAttributeFormat { Float32, Float16, UNorm8 }
    [System.Flags] public enum MeshUpdateFlags { Default = 0, DontValidateIndices = 1, DontRecalculateBounds = 8 }

    public partial struct VertexAttributeDescriptor
    {
        public extern VertexAttributeDescriptor(VertexAttribute attribute = VertexAttribute.Position, VertexAttributeFormat format = VertexAttributeFormat.Float32, int dimension = 3, int stream = 0);
    }

    public partial struct SubMeshDescriptor
    {
        public extern SubMeshDescriptor(int indexStart, int indexCount, MeshTopology topology = MeshTopology.Triangles);
        public extern Bounds bounds { get; set; }
        public extern int vertexCount { get; set; }
    }
}
