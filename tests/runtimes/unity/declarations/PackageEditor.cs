// What the package's editor and the demo's setup use of UnityEditor.
using System;
using UnityEngine;
using UnityEngine.SceneManagement;
using Object = UnityEngine.Object;

namespace UnityEditor
{
    public class InitializeOnLoadAttribute : Attribute { }
    public class InitializeOnLoadMethodAttribute : Attribute { }
    public class CustomEditor : Attribute { public extern CustomEditor(Type inspectedType); }

    public sealed class MenuItem : Attribute
    {
        public extern MenuItem(string itemName);
        public extern MenuItem(string itemName, bool isValidateFunction);
    }

    public partial class Editor : ScriptableObject
    {
        public extern Object target { get; set; }
        public extern bool DrawDefaultInspector();
        public virtual void OnInspectorGUI() { }
    }

    public sealed partial class EditorApplication
    {
        public delegate void CallbackFunction();
        public static CallbackFunction update, delayCall;
        public static extern bool isPlayingOrWillChangePlaymode { get; }
        public static extern double timeSinceStartup { get; }
    }

    public enum MessageType { None, Info, Warning, Error }

    public sealed partial class EditorGUILayout
    {
        public static extern void HelpBox(string message, MessageType type);
        public static extern bool Toggle(GUIContent label, bool value, params GUILayoutOption[] options);
    }

    public partial class SceneView : ScriptableObject
    {
        public static extern SceneView lastActiveSceneView { get; }
        public extern Camera camera { get; }
        public static extern void RepaintAll();
    }

    public class SessionState
    {
        public static extern bool GetBool(string key, bool defaultValue);
        public static extern void SetBool(string key, bool value);
    }

    public sealed partial class AssetDatabase
    {
        public static extern void CreateAsset(Object asset, string path);
        public static extern bool IsAssetImportWorkerProcess();
        public static extern void SaveAssets();
    }

    public class BuildPipeline { public static extern bool isBuildingPlayer { get; } }
    public partial class Undo { public static extern void RegisterCreatedObjectUndo(Object objectToUndo, string name); }
    public sealed partial class Selection { public static extern GameObject activeGameObject { get; set; } }
    public sealed partial class PlayerSettings : Object { public static extern ColorSpace colorSpace { get; set; } }
    public class EditorBuildSettingsScene { public extern EditorBuildSettingsScene(string path, bool enabled); }
    public class EditorBuildSettings : Object { public static extern EditorBuildSettingsScene[] scenes { get; set; } }
}

namespace UnityEditor.SceneManagement
{
    public enum NewSceneSetup { EmptyScene }
    public enum NewSceneMode { Single }

    public sealed class EditorSceneManager
    {
        public static extern Scene NewScene(NewSceneSetup setup, NewSceneMode mode);
        public static extern bool IsPreviewSceneObject(Object obj);
        public static extern Scene OpenScene(string scenePath);
        public static extern bool SaveScene(Scene scene, string dstScenePath);
        public static extern bool SaveCurrentModifiedScenesIfUserWantsTo();
    }
}

namespace UnityEditor.Build
{
    public class BuildFailedException : Exception { public extern BuildFailedException(string message); }
    public abstract class BuildPlayerProcessor { public abstract void PrepareForBuild(BuildPlayerContext buildPlayerContext); }
    public sealed class BuildPlayerContext { public extern void AddAdditionalPathToStreamingAssets(string directoryOrFile, string pathInStreamingAssets = null); }
}
