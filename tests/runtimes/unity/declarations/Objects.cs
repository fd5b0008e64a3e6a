// Unity's objects and components.
using System;

namespace UnityEngine
{
    [Flags] public enum HideFlags { None = 0, HideInHierarchy = 1, NotEditable = 8, DontSave = 52, HideAndDontSave = 61 }

    public partial class Object
    {
        public extern string name { get; set; }
        public extern HideFlags hideFlags { get; set; }
        public extern int GetInstanceID(); // an error from 6000.5
        public extern EntityId GetEntityId(); // not in 6000.0
        public static extern void Destroy(Object obj);
        public static extern void DestroyImmediate(Object obj);
        public static extern implicit operator bool(Object exists);
        public static extern bool operator ==(Object x, Object y);
        public static extern bool operator !=(Object x, Object y);
    }

    public struct EntityId { }

    // The package has types of these names too.
    public sealed class Grid : Behaviour { }
    public sealed class TerrainLayer : Object { }

    public sealed partial class GameObject : Object
    {
        public extern GameObject(string name);
        public extern Transform transform { get; }
        public extern int layer { get; set; }
        public extern bool activeInHierarchy { get; }
        public extern void SetActive(bool value);
        public extern T AddComponent<T>() where T : Component;
        public extern T GetComponent<T>();
    }

    public partial class Component : Object
    {
        public extern Transform transform { get; }
        public extern GameObject gameObject { get; }
        public extern T GetComponent<T>();
        public extern bool TryGetComponent<T>(out T component);
    }

    public partial class Transform : Component
    {
        public extern Vector3 position { get; set; }
        public extern Vector3 localPosition { get; set; }
        public extern Vector3 localScale { get; set; }
        public extern Quaternion rotation { get; set; }
        public extern Quaternion localRotation { get; set; }
        public extern Transform parent { get; set; }
        public extern Matrix4x4 localToWorldMatrix { get; }
        public extern void SetParent(Transform parent, bool worldPositionStays);
        public extern void SetPositionAndRotation(Vector3 position, Quaternion rotation);
    }

    public partial class Behaviour : Component
    {
        public extern bool enabled { get; set; }
        public extern bool isActiveAndEnabled { get; }
    }

    public partial class MonoBehaviour : Behaviour { }
    public partial class ScriptableObject : Object { public static extern T CreateInstance<T>() where T : ScriptableObject; }

    public partial class Application
    {
        public static extern bool isPlaying { get; }
        public static extern bool isEditor { get; }
        public static extern string dataPath { get; }
        public static extern string streamingAssetsPath { get; }
        public static extern bool IsPlaying(Object obj);
    }

    public partial class Debug
    {
        public static extern void LogError(object message, Object context);
        public static extern void LogWarning(object message, Object context);
    }

    public partial class Time { public static extern float deltaTime { get; } }
}
