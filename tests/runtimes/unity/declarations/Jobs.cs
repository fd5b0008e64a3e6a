// Unity's jobs, and what Warpables need of transforms.
using System;
using Unity.Jobs;

namespace Unity.Collections
{
    public enum Allocator { Temp = 2, TempJob = 3 }
    public sealed class ReadOnlyAttribute : Attribute { }

    public partial struct NativeArray<T> : IDisposable where T : struct
    {
        public extern NativeArray(int length, Allocator allocator);
        public extern T this[int index] { get; set; }
        public extern Span<T> AsSpan();
        public extern ReadOnlySpan<T> AsReadOnlySpan();
        public extern void Dispose();
    }
}

namespace Unity.Jobs
{
    public partial struct JobHandle { public extern void Complete(); }
}

namespace UnityEngine.Jobs
{
    public interface IJobParallelForTransform { void Execute(int index, TransformAccess transform); }

    public static class IJobParallelForTransformExtensions
    {
        public static extern JobHandle Schedule<T>(this T jobData, TransformAccessArray transforms, JobHandle dependsOn = default) where T : struct, IJobParallelForTransform;
    }

    public struct TransformAccess
    {
        public extern bool isValid { get; }
        public extern void SetPositionAndRotation(Vector3 position, Quaternion rotation);
    }

    public struct TransformAccessArray : IDisposable
    {
        public extern TransformAccessArray(int capacity, int desiredJobCount = -1);
        public extern void Add(Transform transform);
        public extern void RemoveAtSwapBack(int index);
        public extern void Dispose();
    }
}

namespace UnityEngine
{
    public partial class Transform
    {
        public extern int childCount { get; }
        public extern Vector3 lossyScale { get; }
        public extern Transform GetChild(int index);
        public extern void GetPositionAndRotation(out Vector3 position, out Quaternion rotation);
        public extern void SetLocalPositionAndRotation(Vector3 localPosition, Quaternion localRotation);
    }

    public partial struct Vector3 { public static extern Vector3 Scale(Vector3 a, Vector3 b); }
    public partial struct Quaternion { public static extern Quaternion operator *(Quaternion lhs, Quaternion rhs); }
    public partial class Renderer { public extern void ResetBounds(); }
    public sealed partial class Shader { public static extern void SetGlobalTexture(string name, Texture value); }
}
