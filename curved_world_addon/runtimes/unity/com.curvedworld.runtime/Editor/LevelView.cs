using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using CurvedWorld.Unity;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;

namespace CurvedWorld.Editor
{
    /// <summary>Outside play, streams each level round the Scene view's camera, and opens it afresh after a build.</summary>
    [InitializeOnLoad]
    static class LevelView
    {
        const string CurvedKey = "CurvedWorld.Curved";
        const double SecondsBetweenLooks = 0.5, MillisecondsAFrame = 12;
        static Dictionary<CurvedLevel, DateTime> built = new Dictionary<CurvedLevel, DateTime>();
        static double nextLook;

        static LevelView()
        {
            CurvedLevel.IsCurvedInEditor = SessionState.GetBool(CurvedKey, false);
            CurvedLevel.IsInPreviewScene = EditorSceneManager.IsPreviewSceneObject;
            EditorApplication.update += Update;
        }

        /// <summary>It is no part of the scene, and has no effect on the game.</summary>
        public static bool IsCurved
        {
            get => CurvedLevel.IsCurvedInEditor;
            set
            {
                SessionState.SetBool(CurvedKey, CurvedLevel.IsCurvedInEditor = value);
                SceneView.RepaintAll();
            }
        }

        static void Update()
        {
            if (EditorApplication.isPlayingOrWillChangePlaymode || BuildPipeline.isBuildingPlayer)
                return;
            if (EditorApplication.timeSinceStartup > nextLook)
                LookForBuilds();
            SceneView view = SceneView.lastActiveSceneView;
            CurvedLevel.SceneCamera = view ? view.camera : null;
            for (int i = 0; i < CurvedLevel.Active.Count; i++)
                if (CurvedLevel.Active[i].Step(MillisecondsAFrame))
                    SceneView.RepaintAll();
        }

        static void LookForBuilds()
        {
            nextLook = EditorApplication.timeSinceStartup + SecondsBetweenLooks;
            Dictionary<CurvedLevel, DateTime> before = built;
            built = CurvedLevel.Active.ToDictionary(level => level, BuiltAt);
            foreach (var (level, time) in built)
                if (before.TryGetValue(level, out DateTime last) && last != time)
                    level.Open();
        }

        static DateTime BuiltAt(CurvedLevel level)
        {
            string path = $"{LevelFiles.Project}/{Exports.Tidy(level.folder)}/{Manifest.FileName}";
            return File.Exists(path) ? File.GetLastWriteTimeUtc(path) : default;
        }
    }
}
