using System;
using System.Collections.Generic;
using System.Linq;
using CurvedWorld.Unity;
using UnityEditor;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.Rendering.Universal;

namespace CurvedWorld.Editor
{
    /// <summary>A level's fields, under help boxes for what is wrong with how it is set up.</summary>
    [CustomEditor(typeof(CurvedLevel))]
    sealed class LevelInspector : UnityEditor.Editor
    {
        [MenuItem("GameObject/3D Object/Curved World")]
        static void AddLevel()
        {
            var made = new GameObject("Curved World");
            made.AddComponent<CurvedLevel>().folder = Installed().FirstOrDefault() ?? "world";
            Undo.RegisterCreatedObjectUndo(made, "Add Curved World");
            Selection.activeGameObject = made;
        }

        public override void OnInspectorGUI()
        {
            var level = (CurvedLevel)target;
            DrawDefaultInspector();
            if (!Application.isPlaying)
            {
                var label = new GUIContent("Curved Scene View", "Bend the level outside play. Flat, your objects stand where they collide.");
                bool isCurved = EditorGUILayout.Toggle(label, LevelView.IsCurved);
                if (isCurved != LevelView.IsCurved)
                    LevelView.IsCurved = isCurved;
            }
            if (CurvedLevel.IsInPreviewScene(level))
                EditorGUILayout.HelpBox("A level stays closed in Prefab Mode. Put it in a scene to see it.", MessageType.Info);
            else if (level.isActiveAndEnabled && GUILayout.Button(new GUIContent("Reload", "Read the export afresh.")))
                level.Open();
            if (level.Error != null)
                EditorGUILayout.HelpBox(level.Error, MessageType.Error);
            foreach (string warning in Warnings(level))
                EditorGUILayout.HelpBox(warning, MessageType.Warning);
        }

        static IEnumerable<string> Warnings(CurvedLevel level)
        {
            if (!level.transform.localToWorldMatrix.isIdentity)
                yield return "Reset its transform and its parents'. The warp needs it at the origin.";
            string[] exports = Installed();
            if (!exports.Contains(Exports.Tidy(level.folder)))
                yield return $"The runtime is not installed for \"{level.folder}\", so a player would not have that level. Install it"
                    + (exports.Length > 0 ? $", or set Folder to {string.Join(" or ", exports)}." : ".");
            if (level.player && level.player.GetComponent<Camera>())
                yield return "Player must be an object in logic space, such as a body. A camera is warped.";
            if (level.warpedCollider && level.warpedColliderLayer == level.colliderLayer)
                yield return "Give the warped collider a layer of its own, which bodies on the flat level do not collide with.";
            if (!(GraphicsSettings.currentRenderPipeline is UniversalRenderPipelineAsset))
                yield return "The level's shaders need URP. Choose a URP asset in Project Settings > Graphics.";
            if (PlayerSettings.colorSpace != ColorSpace.Linear)
                yield return "The level's colours and light are linear. Set Color Space to Linear in Project Settings > Player.";
        }

        static string[] Installed()
        {
            try
            {
                return Exports.Installed(LevelFiles.Project);
            }
            catch (WorldFormatException)
            {
                return Array.Empty<string>();
            }
        }
    }
}
