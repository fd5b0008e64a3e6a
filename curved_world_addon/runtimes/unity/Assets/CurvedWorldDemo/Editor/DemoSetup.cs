using System.IO;
using System.Linq;
using CurvedWorld.Unity;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.Rendering.Universal;
using UnityEngine.SceneManagement;

namespace CurvedWorld.Demo
{
    /// <summary>Makes the demo's pipeline asset and scene, so that the editor writes them in its own formats.</summary>
    static class DemoSetup
    {
        const string Folder = "Assets/CurvedWorldDemo", ScenePath = Folder + "/Demo.unity";
        const int IgnoreRaycast = 2;

        // By itself only in a project with no scene, so that no game's settings change unasked.
        [InitializeOnLoadMethod]
        static void SetUpNewProject() => EditorApplication.delayCall += () =>
        {
            if (!AssetDatabase.IsAssetImportWorkerProcess() && CanOpen() && !Directory.EnumerateFiles("Assets", "*.unity", SearchOption.AllDirectories).Any())
                Open();
        };

        [MenuItem("Tools/Curved World/Open Demo Scene", true)]
        static bool CanOpen() => !EditorApplication.isPlayingOrWillChangePlaymode;

        [MenuItem("Tools/Curved World/Open Demo Scene")]
        static void Open()
        {
            if (!EditorSceneManager.SaveCurrentModifiedScenesIfUserWantsTo())
                return;
            if (!GraphicsSettings.currentRenderPipeline)
                UseUrp();
            if (File.Exists(ScenePath))
            {
                EditorSceneManager.OpenScene(ScenePath);
                return;
            }
            Scene scene = EditorSceneManager.NewScene(NewSceneSetup.EmptyScene, NewSceneMode.Single);
            var level = new GameObject("Curved World").AddComponent<CurvedLevel>();
            var game = new GameObject("Game").AddComponent<DemoGame>();
            (game.level, game.fog, game.player) = (level, level.gameObject.AddComponent<CurvedFog>(), NewPlayer());
            (level.player, game.fog.overlay) = (game.player.transform, false);
            AssetDatabase.SaveAssets();
            EditorSceneManager.SaveScene(scene, ScenePath);
            EditorBuildSettings.scenes = EditorBuildSettings.scenes.Append(new EditorBuildSettingsScene(ScenePath, true)).ToArray();
        }

        static void UseUrp()
        {
            var renderer = ScriptableObject.CreateInstance<UniversalRendererData>();
            AssetDatabase.CreateAsset(renderer, $"{Folder}/Renderer.asset");
            UniversalRenderPipelineAsset pipeline = UniversalRenderPipelineAsset.Create(renderer);
            pipeline.shadowDistance = 40;
            AssetDatabase.CreateAsset(pipeline, $"{Folder}/Pipeline.asset");
            (GraphicsSettings.defaultRenderPipeline, PlayerSettings.colorSpace) = (pipeline, ColorSpace.Linear);
        }

        static DemoPlayer NewPlayer()
        {
            var made = new GameObject("Player") { layer = IgnoreRaycast };
            var controller = made.AddComponent<CharacterController>();
            (controller.height, controller.radius, controller.center, controller.minMoveDistance) = (1.8f, 0.35f, Vector3.up * 0.9f, 0);
            made.AddComponent<CurvedViewer>().radius = 45;
            var player = made.AddComponent<DemoPlayer>();
            AddBody(player);

            player.head = Child(player.transform, "Head", Vector3.up * 2.8f);
            player.eye = Child(player.head, "Eye", Vector3.forward * -5);
            player.eye.gameObject.AddComponent<Warpable>().aim = player.head;
            var camera = Child(player.eye, "Camera").gameObject.AddComponent<Camera>();
            (camera.tag, camera.fieldOfView, camera.nearClipPlane, camera.farClipPlane) = ("MainCamera", 80, 0.1f, 1500);
            (camera.clearFlags, camera.backgroundColor) = (CameraClearFlags.SolidColor, new Color(0.55f, 0.7f, 0.9f));

            // The level was lit flat, so the sun turns with the ground under the player.
            Transform daylight = Child(player.transform, "Daylight");
            daylight.gameObject.AddComponent<Warpable>();
            var sun = Child(daylight, "Sun").gameObject.AddComponent<Light>();
            (sun.type, sun.shadows, sun.intensity, sun.color) = (LightType.Directional, LightShadows.Hard, 1.273f, new Color(1, 0.978f, 0.936f));
            sun.transform.rotation = Quaternion.LookRotation(new Vector3(-0.708f, -0.673f, 0.213f));
            RenderSettings.sun = sun;
            return player;
        }

        static void AddBody(DemoPlayer player)
        {
            player.body = Child(player.transform, "Body");
            player.body.gameObject.AddComponent<Warpable>().feetOnGround = true;
            Transform model = Child(player.body, "Model");
            Material coat = Paint("Coat", new Color(0.85f, 0.3f, 0.15f)), trousers = Paint("Trousers", new Color(0.15f, 0.2f, 0.35f));
            Shape(model, PrimitiveType.Capsule, coat, 1.05f, new Vector3(0.5f, 0.42f, 0.4f));
            Shape(model, PrimitiveType.Sphere, Paint("Skin", new Color(0.9f, 0.7f, 0.55f)), 1.62f, Vector3.one * 0.36f);
            // In the order of their swing, each against the last.
            player.limbs = new[] { (-0.13f, 0.72f, trousers), (0.13f, 0.72f, trousers), (0.33f, 1.33f, coat), (-0.33f, 1.33f, coat) }.Select(place =>
            {
                var (side, height, material) = place;
                Transform limb = Child(model, "Limb", new Vector3(side, height, 0));
                Shape(limb, PrimitiveType.Capsule, material, -0.32f, new Vector3(0.19f, 0.4f, 0.19f));
                return limb;
            }).ToArray();
            player.gameObject.AddComponent<CurvedLit>();
        }

        static Transform Child(Transform parent, string name, Vector3 position = default)
        {
            Transform child = new GameObject(name).transform;
            child.SetParent(parent, false);
            child.localPosition = position;
            return child;
        }

        static void Shape(Transform parent, PrimitiveType type, Material material, float height, Vector3 size)
        {
            GameObject made = GameObject.CreatePrimitive(type);
            Object.DestroyImmediate(made.GetComponent<Collider>());
            made.transform.SetParent(parent, false);
            (made.transform.localPosition, made.transform.localScale) = (Vector3.up * height, size);
            made.GetComponent<Renderer>().sharedMaterial = material;
        }

        static Material Paint(string name, Color colour)
        {
            var material = new Material(Shader.Find("Universal Render Pipeline/Lit")) { color = colour };
            AssetDatabase.CreateAsset(material, $"{Folder}/{name}.mat");
            return material;
        }
    }
}
