// What the level, the ground and the demo use besides the basic types' common members.
using System;

namespace UnityEngine
{
    public partial struct Vector3
    {
        public static extern Vector3 ClampMagnitude(Vector3 vector, float maxLength);
        public static extern Vector3 MoveTowards(Vector3 current, Vector3 target, float maxDistanceDelta);
    }

    public partial struct Quaternion
    {
        public static extern Quaternion FromToRotation(Vector3 fromDirection, Vector3 toDirection);
        public static extern Quaternion Slerp(Quaternion a, Quaternion b, float t);
    }

    public partial struct Mathf
    {
        public const float PI = (float)Math.PI;
        public static extern float Sin(float f);
        public static extern float Sqrt(float f);
        public static extern int NextPowerOfTwo(int value);
    }

    public partial struct Color { public static extern implicit operator Vector4(Color c); }
    public partial struct Color32 { }
    public partial struct Rect { public extern Rect(float x, float y, float width, float height); }
    public partial class Component { public extern string tag { get; set; } }
    public partial class Transform { public extern Vector3 forward { get; set; } }
    public enum PrimitiveType { Sphere, Capsule }
    public sealed partial class GameObject { public static extern GameObject CreatePrimitive(PrimitiveType type); }
    public enum RuntimePlatform { WebGLPlayer = 17 }

    public partial class Application
    {
        public static extern RuntimePlatform platform { get; }
        public static extern string buildGUID { get; }
        public static extern string temporaryCachePath { get; }
    }

    public enum ColorSpace { Gamma, Linear }
    [Flags] public enum CameraType { Game = 1, SceneView = 2, Preview = 4 }
    public enum CameraClearFlags { Skybox = 1, SolidColor = 2 }

    public sealed partial class Camera
    {
        public extern CameraType cameraType { get; set; }
        public extern CameraClearFlags clearFlags { get; set; }
        public extern Color backgroundColor { get; set; }
        public extern float fieldOfView { get; set; }
        public extern float nearClipPlane { get; set; }
    }

    public enum LightType { Spot, Directional, Point }
    public enum LightShadows { None, Hard, Soft }

    public sealed partial class Light : Behaviour
    {
        public extern LightType type { get; set; }
        public extern LightShadows shadows { get; set; }
        public extern Color color { get; set; }
        public extern float intensity { get; set; }
    }

    public sealed partial class RenderSettings : Object { public static extern Light sun { get; set; } }

    public partial class Material
    {
        public extern Color color { get; set; }
        public extern Texture mainTexture { get; set; }
        public extern Vector2 mainTextureOffset { get; set; }
        public extern Vector2 mainTextureScale { get; set; }
        public extern bool enableInstancing { get; set; }
    }

    public sealed partial class Mesh
    {
        public extern Rendering.IndexFormat indexFormat { get; set; }
        public extern Vector3[] vertices { get; set; }
        public extern int[] triangles { get; set; }
    }

    public partial class Texture { public extern bool isDataSRGB { get; } }

    public sealed partial class Texture2D
    {
        public extern TextureFormat format { get; }
        public extern void ReadPixels(Rect source, int destX, int destY, bool recalculateMipMaps);
        public extern Color32[] GetPixels32();
    }

    public sealed partial class Texture2DArray : Texture
    {
        public extern Texture2DArray(int width, int height, int depth, TextureFormat textureFormat, bool mipChain, bool linear);
        public extern TextureFormat format { get; }
        public extern void SetPixels32(Color32[] colors, int arrayElement);
        public extern void Apply(bool updateMipmaps, bool makeNoLongerReadable);
    }

    public enum RenderTextureFormat { ARGB32 }
    public enum RenderTextureReadWrite { Default, Linear, sRGB }

    public partial class RenderTexture : Texture
    {
        public static extern RenderTexture active { get; set; }
        public static extern RenderTexture GetTemporary(int width, int height, int depthBuffer, RenderTextureFormat format, RenderTextureReadWrite readWrite);
        public static extern void ReleaseTemporary(RenderTexture temp);
    }

    public sealed class GL { public static extern bool sRGBWrite { get; set; } }

    public partial struct RenderParams
    {
        public extern RenderParams(Material mat);
        public extern Camera camera { get; set; }
        public extern int layer { get; set; }
        public extern Bounds worldBounds { get; set; }
        public extern bool receiveShadows { get; set; }
        public extern Rendering.ShadowCastingMode shadowCastingMode { get; set; }
    }

    public partial class Graphics
    {
        public static extern void Blit(Texture source, RenderTexture dest);
        public static extern void CopyTexture(Texture src, int srcElement, Texture dst, int dstElement);
        public static extern void CopyTexture(Texture src, int srcElement, int srcMip, int srcX, int srcY, int srcWidth, int srcHeight, Texture dst, int dstElement, int dstMip, int dstX, int dstY);
        public static extern void RenderMeshInstanced<T>(in RenderParams rparams, Mesh mesh, int submeshIndex, T[] instanceData, int instanceCount = -1, int startInstance = 0) where T : unmanaged;
    }

    public enum CollisionFlags { None }

    public partial class CharacterController : Collider
    {
        public extern Vector3 center { get; set; }
        public extern float height { get; set; }
        public extern float radius { get; set; }
        public extern float minMoveDistance { get; set; }
        public extern bool isGrounded { get; }
        public extern CollisionFlags Move(Vector3 motion);
    }

    public partial struct RaycastHit { public extern float distance { get; set; } }
    public partial class Physics { public static extern bool SphereCast(Vector3 origin, float radius, Vector3 direction, out RaycastHit hitInfo, float maxDistance); }

    public enum KeyCode { Escape = 27, Alpha1 = 49, Alpha2, Alpha3, Alpha4, LeftShift = 304 }

    public class Input
    {
        public static extern float GetAxis(string axisName);
        public static extern float GetAxisRaw(string axisName);
        public static extern bool GetButtonDown(string buttonName);
        public static extern bool GetKey(KeyCode key);
        public static extern bool GetKeyDown(KeyCode key);
        public static extern bool GetMouseButtonDown(int button);
    }

    public enum CursorLockMode { None, Locked }
    public class Cursor { public static extern CursorLockMode lockState { get; set; } }

    public sealed class Screen
    {
        public static extern int width { get; }
        public static extern int height { get; }
    }

    public class GUI { public static extern void Label(Rect position, string text); }
    public class GUIContent { public extern GUIContent(string text, string tooltip); }
    public sealed class GUILayoutOption { }
    public class GUILayout { public static extern bool Button(GUIContent content, params GUILayoutOption[] options); }
}

namespace UnityEngine.SceneManagement
{
    public partial struct Scene { }
}

namespace UnityEngine.Networking
{
    public class DownloadHandler { public extern byte[] data { get; } }
    public sealed class DownloadHandlerBuffer : DownloadHandler { }
    public class UploadHandler { }
    public class UnityWebRequestAsyncOperation { }
    public sealed class DownloadHandlerFile : DownloadHandler { public extern DownloadHandlerFile(string path); }

    public class UnityWebRequest : IDisposable
    {
        public const string kHttpVerbGET = "GET";
        public enum Result { InProgress, Success }
        public extern UnityWebRequest(string url, string method, DownloadHandler downloadHandler, UploadHandler uploadHandler);
        public extern DownloadHandler downloadHandler { get; set; }
        public extern bool isDone { get; }
        public extern Result result { get; }
        public extern string error { get; }
        public extern UnityWebRequestAsyncOperation SendWebRequest();
        public extern void Dispose();
    }
}

namespace UnityEngine.Rendering
{
    public partial struct ScriptableRenderContext { }
    public abstract partial class RenderPipelineAsset : ScriptableObject { }
    public static partial class RenderPipelineManager { public static event Action<ScriptableRenderContext, Camera> beginCameraRendering; }

    public sealed partial class GraphicsSettings : Object
    {
        public static extern RenderPipelineAsset currentRenderPipeline { get; }
        public static extern RenderPipelineAsset defaultRenderPipeline { get; set; }
    }
}

namespace UnityEngine.Rendering.Universal
{
    public abstract partial class ScriptableRendererData : ScriptableObject { }
    public partial class UniversalRendererData : ScriptableRendererData { }

    public partial class UniversalRenderPipelineAsset : RenderPipelineAsset
    {
        public extern float shadowDistance { get; set; }
        public static extern UniversalRenderPipelineAsset Create(ScriptableRendererData rendererData = null); // in the editor alone
    }
}
