using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>How the window round the player is drawn.</summary>
    public enum TerrainMode { Meshes, Gpu }

    /// <summary>
    /// Streams and draws an export of Curved World Builder. Keep it at the origin, unturned.
    /// Bodies live in logic space, which is Unity's world space, and where the level is flat. What is drawn is warped.
    /// </summary>
    [ExecuteAlways, DisallowMultipleComponent, DefaultExecutionOrder(Order), AddComponentMenu("Curved World/Curved Level")]
    public sealed partial class CurvedLevel : MonoBehaviour
    {
        /// <summary>Its execution order: it draws what the game's scripts have done in the same frame.</summary>
        public const int Order = 1000;
        const double MillisecondsAFrame = 1.5;

        static readonly List<CurvedLevel> active = new List<CurvedLevel>();
        internal static bool IsCurvedInEditor;
        internal static Camera SceneCamera;
        // Only the editor can tell, so it sets this.
        internal static Predicate<CurvedLevel> IsInPreviewScene = _ => false;

        [Delayed, Tooltip("The export's folder, from the project's.")]
        public string folder = "world";
        [Tooltip("The body that the level streams round. Without one it streams round the camera.")]
        public Transform player;
        [Tooltip("The camera that LODs and the PVS are chosen for. Without one it is the main camera.")]
        public Camera viewCamera;
        [Tooltip("The game's own materials and prefabs, in place of the export's.")]
        public CurvedMap map;

        [Header("Drawing"), Tooltip("Off, the level is drawn flat.")]
        public bool warpEnabled = true;
        [Tooltip("Skip what the export's PVS says that the camera cannot see.")]
        public bool usePvs = true;
        [Tooltip("How the window is drawn. A heightfield with no meshes always uses the GPU, and a mesh terrain never.")]
        public TerrainMode terrainMode;
        [Range(0, 64), Tooltip("Chunks along the square that is drawn in detail, or 0 for the export's near window.")]
        public int window;

        [Header("Physics"), Range(3, 256), Tooltip("Metres of ground that collide round the player, and round each Ground Body and Loop Body.")]
        public float colliderReach = 24;
        [Range(0, 31), Tooltip("The number of the flat colliders' layer.")]
        public int colliderLayer;
        [Tooltip("Load the export's warped collider, for what flies straight through the level as it is drawn.")]
        public bool warpedCollider;
        [Range(0, 31), Tooltip("The number of the warped collider's layer. Bodies on the flat level must not collide with it.")]
        public int warpedColliderLayer;

        // Unity would carry these over a reload of the scripts, which closes the level.
        [NonSerialized] string openedFolder, error;
        [NonSerialized] CurvedMap openedMap;
        readonly StreamOptions options = new StreamOptions();
        Zone[] zones = Array.Empty<Zone>();
        WorldStream stream;
        Transform root;

        /// <summary>The zones exist. Their content follows over the next frames.</summary>
        public event Action Opened;
        /// <summary>The zones are about to be let go.</summary>
        public event Action Closing;
        /// <summary>The export was refused, for this reason. Nothing is drawn after it.</summary>
        public event Action<string> Failed;

        /// <summary>The levels that are enabled, but for those in Prefab Mode.</summary>
        public static IReadOnlyList<CurvedLevel> Active => active;
        /// <summary>None while it is closed. In play it opens in OnEnable, so they are there by Start.</summary>
        public IReadOnlyList<Zone> Zones => zones;
        /// <summary>Why the export was refused, or null.</summary>
        public string Error => error;
        /// <summary>The export's files. Null while it is closed.</summary>
        public IFileSource Source => stream?.Source;
        /// <summary>Its work on threads. Null while it is closed.</summary>
        public Jobs Jobs => stream?.Jobs;
        /// <summary>True within <see cref="LoadNow"/>, when no work is put off to a later frame.</summary>
        public bool IsLoadingNow => stream?.IsLoadingNow == true;
        /// <summary>The camera that it streams and culls for, or null. Outside play it is the Scene view's.</summary>
        public Camera Camera => !Application.isPlaying ? SceneCamera : viewCamera ? viewCamera : Camera.main;

        /// <summary>Reads the export afresh, as after a build. A change of <see cref="folder"/> or <see cref="map"/> calls it.</summary>
        public void Open()
        {
            Close();
            (openedFolder, openedMap, error) = (folder, map, null);
            try
            {
                stream = new WorldStream(LevelFiles.Open(folder), options);
                stream.Failed += Fail;
                stream.Updated += UpdateLayers;
                root = NewRoot();
                zones = stream.Zones.Select(zone => new Zone(this, zone, root)).ToArray();
                foreach (Zone zone in zones)
                    zone.Open();
            }
            catch (WorldFormatException refusal)
            {
                Fail(refusal.Message);
                return;
            }
            Opened?.Invoke();
        }

        /// <summary>Blocks until all round the player is there: for the first frame, or after a teleport.</summary>
        public void LoadNow()
        {
            var eye = Inform();
            stream?.LoadNow(Player?.position.ToCore(), eye);
        }

        /// <summary>Refuses the export. The first cause is kept.</summary>
        public void Fail(string message)
        {
            if (error != null)
                return;
            error = message;
            Close();
            Debug.LogError(message, this);
            Failed?.Invoke(message);
        }

        /// <summary>One frame's work. True if there was any, so that the editor knows to draw again.</summary>
        internal bool Step(double milliseconds)
        {
            if (folder != openedFolder || !ReferenceEquals(map, openedMap))
                Open();
            bool wasBusy = Jobs?.IsIdle == false;
            int before = WarpRevisions();
            options.FrameMilliseconds = milliseconds;
            var eye = Inform();
            stream?.Update(Player?.position.ToCore(), eye);
            return wasBusy || WarpRevisions() != before;
        }

        int WarpRevisions()
        {
            int sum = 0;
            foreach (Zone zone in zones)
                sum += zone.Warp.Revision;
            return sum;
        }

        void OnEnable()
        {
            // Prefab Mode's copy is enabled too, even in play, and would open on top of the scene's level.
            if (IsInPreviewScene(this))
                return;
            active.Add(this);
            RenderPipelineManager.beginCameraRendering += Draw;
            if (Application.isPlaying)
                Open();
        }

        // Unity calls it before each reload of the scripts too.
        void OnDisable()
        {
            active.Remove(this);
            RenderPipelineManager.beginCameraRendering -= Draw;
            Close();
            openedFolder = null;
        }

        void LateUpdate()
        {
            if (Application.IsPlaying(gameObject))
                Step(MillisecondsAFrame);
        }

        // Hands the fields and the bodies to the stream, and gives the eye.
        System.Numerics.Vector3 Inform()
        {
            Camera view = Camera;
            bool isPlaying = Application.isPlaying;
            (options.Window, options.UsePatches, options.ColliderReach) = (window, terrainMode == TerrainMode.Gpu, colliderReach);
            options.UsePvs = usePvs && isPlaying && view && !view.orthographic && !view.stereoEnabled;
            (options.UseColliders, options.UseWarpedCollider) = (isPlaying, isPlaying && warpedCollider);
            foreach (Zone zone in zones)
                zone.Warp.Enabled = warpEnabled && (isPlaying || IsCurvedInEditor);
            FindBodies();
            // The camera may be a Warpable's, so they are placed first, with the warp that this frame draws.
            if (Player)
                foreach (Zone zone in zones)
                    zone.Warp.Follow(player.position.ToCore());
            if (isPlaying)
                Warpable.PlaceAll(this);
            return view ? view.transform.position.ToCore() : default;
        }

        void UpdateLayers()
        {
            // A handler of the game's may close the level at any point.
            for (int i = 0; i < zones.Length; i++)
                zones[i].Update();
        }

        void Draw(ScriptableRenderContext context, Camera drawing)
        {
            if (drawing.cameraType == CameraType.Preview)
                return;
            for (int i = 0; i < zones.Length; i++)
                zones[i].Draw(drawing);
        }

        Transform NewRoot()
        {
            GameObject made = Objects.Unsaved(new GameObject("Zones") { layer = gameObject.layer });
            // Outside play it is no child, since one cannot be destroyed at once while its parent is being deactivated.
            if (Application.isPlaying)
            {
                made.transform.SetParent(transform, false);
                made.AddComponent<EarlySteps>().Level = this;
            }
            return made.transform;
        }

        void Close()
        {
            if (zones.Length > 0)
                Closing?.Invoke();
            stream?.Dispose();
            foreach (Zone zone in zones)
                zone.Close();
            if (root)
                Objects.Free(root.gameObject);
            (zones, stream, root) = (Array.Empty<Zone>(), null, null);
        }
    }
}
