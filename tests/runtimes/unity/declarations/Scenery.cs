// What props, probes and fog use besides.
using System;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public partial struct Vector4 { public static extern implicit operator Vector4(Vector2 v); }
    public partial struct Color { public extern Color gamma { get; } }

    public partial struct Matrix4x4
    {
        public extern Vector3 GetPosition();
        public extern bool Equals(Matrix4x4 other);
    }

    public partial struct Bounds
    {
        public extern Vector3 min { get; set; }
        public extern Vector3 max { get; set; }
    }

    public sealed class CreateAssetMenuAttribute : Attribute
    {
        public extern string menuName { get; set; }
        public extern string fileName { get; set; }
    }

    public partial class Object { public static extern T Instantiate<T>(T original, Transform parent) where T : Object; }

    public sealed partial class GameObject
    {
        public extern T[] GetComponents<T>();
        public extern T GetComponentInChildren<T>(bool includeInactive);
    }

    public partial class Component
    {
        public extern T GetComponentInChildren<T>(bool includeInactive);
        public extern T GetComponentInParent<T>(bool includeInactive);
        public extern T[] GetComponentsInChildren<T>(bool includeInactive);
    }

    public partial class Transform
    {
        public extern Vector3 TransformPoint(Vector3 position);
        public extern Vector3 InverseTransformPoint(Vector3 position);
    }

    public sealed class Gizmos
    {
        public static extern Matrix4x4 matrix { get; set; }
        public static extern void DrawWireCube(Vector3 center, Vector3 size);
    }

    public sealed class AudioClip : Object { }

    public sealed class AudioSource : Behaviour
    {
        public extern AudioClip clip { get; set; }
        public extern float spatialBlend { get; set; }
        public extern float volume { get; set; }
        public extern float pitch { get; set; }
        public extern float minDistance { get; set; }
        public extern float maxDistance { get; set; }
        public extern void Play();
    }

    public sealed partial class Camera { public extern float orthographicSize { get; set; } }

    public sealed partial class Light
    {
        public extern float range { get; set; }
        public extern float spotAngle { get; set; }
        public extern float innerSpotAngle { get; set; }
    }

    public partial class Material
    {
        public extern Shader shader { get; set; }
        public extern int renderQueue { get; set; }
        public extern bool HasProperty(string name);
        public extern bool IsKeywordEnabled(string keyword);
        public extern float GetFloat(string name);
        public extern Color GetColor(string name);
        public extern Texture GetTexture(string name);
        public extern void SetTextureOffset(string name, Vector2 value);
        public extern void SetTextureScale(string name, Vector2 value);
    }

    public sealed class MaterialPropertyBlock
    {
        public extern void SetFloat(string name, float value);
        public extern void SetFloat(int nameID, float value);
        public extern void SetVector(int nameID, Vector4 value);
        public extern void SetVectorArray(string name, Vector4[] values);
        public extern void SetTexture(string name, Texture value);
        public extern void CopySHCoefficientArraysFrom(SphericalHarmonicsL2[] lightProbes);
    }

    public partial class Texture
    {
        public extern TextureWrapMode wrapModeU { get; set; }
        public extern TextureWrapMode wrapModeV { get; set; }
    }

    public sealed partial class Texture2D { public extern void SetPixels(Color[] colors); }

    public sealed partial class Mesh
    {
        public extern bool HasVertexAttribute(VertexAttribute attr);
        public extern void RecalculateTangents();
    }

    public partial class Renderer
    {
        public extern Bounds localBounds { get; set; }
        public extern void GetPropertyBlock(MaterialPropertyBlock properties);
        public extern void SetPropertyBlock(MaterialPropertyBlock properties);
    }

    public class SkinnedMeshRenderer : Renderer { public extern Transform rootBone { get; set; } }
    public partial struct RenderParams { public extern MaterialPropertyBlock matProps { get; set; } }
    public partial class Graphics { public static extern void RenderMesh(in RenderParams rparams, Mesh mesh, int submeshIndex, Matrix4x4 objectToWorld, Matrix4x4? prevObjectToWorld = null); }
    public sealed partial class SystemInfo { public static extern CopyTextureSupport copyTextureSupport { get; } }
}

namespace UnityEngine.Rendering
{
    [Flags] public enum CopyTextureSupport { None = 0 }
    public enum CullMode { Off = 0, Back = 2 }
    public enum BlendMode { Zero = 0, One = 1, SrcAlpha = 5, OneMinusSrcAlpha = 10 }
    public enum RenderQueue { Geometry = 2000, AlphaTest = 2450, Transparent = 3000 }
    public struct SphericalHarmonicsL2 { public extern float this[int rgb, int coefficient] { get; set; } }
    public class ContextContainer { }
}

namespace UnityEngine.Rendering.RenderGraphModule
{
    public class RenderGraph { }
}

namespace UnityEngine.Rendering.Universal
{
    public enum CameraRenderType { Base, Overlay }
    public enum RenderPassEvent { BeforeRenderingTransparents = 450 }
    [Flags] public enum ScriptableRenderPassInput { Depth = 1 }

    public abstract class ScriptableRenderPass
    {
        public extern RenderPassEvent renderPassEvent { get; set; }
        public extern void ConfigureInput(ScriptableRenderPassInput passInput);
        public virtual extern void RecordRenderGraph(RenderGraphModule.RenderGraph renderGraph, ContextContainer frameData);
    }

    public abstract class ScriptableRenderer { public extern void EnqueuePass(ScriptableRenderPass pass); }

    public class UniversalAdditionalCameraData : MonoBehaviour
    {
        public extern CameraRenderType renderType { get; set; }
        public extern ScriptableRenderer scriptableRenderer { get; }
    }

    public static class CameraExtensions { public static extern UniversalAdditionalCameraData GetUniversalAdditionalCameraData(this Camera camera); }
}
