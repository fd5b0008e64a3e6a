using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>
    /// Fog of war over each zone of a level that was built with it. Each <see cref="CurvedViewer"/> clears it, and each
    /// <see cref="CurvedFogObstacle"/> blocks their sight. All points are logic points.
    /// </summary>
    [DisallowMultipleComponent, DefaultExecutionOrder(CurvedLevel.Order + 1), AddComponentMenu("Curved World/Curved Fog")]
    public sealed class CurvedFog : MonoBehaviour
    {
        [Tooltip("Needed only where several levels are open at once.")]
        public CurvedLevel level;
        [Tooltip("Add a Curved Viewer child for each viewer that was marked in Blender.")]
        public bool useBuiltViewers = true;
        [Tooltip("Draw the fog over the screen, for the game's cameras that see this object's layer.")]
        public bool overlay = true;
        [Tooltip("The colour of hidden ground.")]
        public Color colour = new Color(0, 0, 0);
        [Min(0), Tooltip("Seconds that hidden ground takes to become visible.")]
        public float fadeTime = 0.5f;
        [Min(0), Tooltip("Metres over, under and beside a zone's ground that the overlay reaches.")]
        public float margin = 100;

        readonly List<(Zone Zone, FogField Field, FogCanvas Canvas, FogOverlay Overlay)> fogs = new List<(Zone, FogField, FogCanvas, FogOverlay)>();
        readonly List<GameObject> builtViewers = new List<GameObject>();
        readonly List<(Transform Target, bool IsSeen)> watched = new List<(Transform, bool)>();
        Zone firstZone;
        FogOfWar war;

        /// <summary>The fog has started afresh, as when the level was opened again. Textures from before are gone.</summary>
        public event Action Loaded;
        /// <summary>Something passed to <see cref="Watch"/> has come into sight, or gone out of it.</summary>
        public event Action<Transform> Revealed, Concealed;

        /// <summary>Makes the states those of the viewers and obstacles now. It happens by itself late in each frame.</summary>
        public void UpdateNow() => Step(0);

        /// <summary>Hidden off the map. A zone with no fog is visible.</summary>
        public FogState StateAt(Vector3 logic) => War?.StateAt(logic.ToCore()) ?? FogState.Visible;

        /// <summary>Whether one viewer sees a point's cell.</summary>
        public bool Sees(CurvedViewer viewer, Vector3 logic) => viewer.isActiveAndEnabled && War?.Sees(viewer.Current(), logic.ToCore()) == true;

        /// <summary>Whether a viewer of endless radius at one point would see another.</summary>
        public bool HasLineOfSight(Vector3 from, Vector3 to, float eyeHeight = 1.7f) => War?.HasLineOfSight(from.ToCore(), to.ToCore(), eyeHeight) ?? true;

        /// <summary>Whether a point's cell blocks sight.</summary>
        public bool IsBlocked(Vector3 logic) => War?.IsBlocked(logic.ToCore()) ?? false;

        /// <summary>Makes or clears fixed obstacles: one point's cell, a tight wall between two, or the convex hull of more.</summary>
        public void SetBlocked(Vector3[] points, bool isBlocked = true) => War?.SetBlocked(Array.ConvertAll(points, point => point.ToCore()), isBlocked);

        /// <summary>The same for the cells under a box, which is centred on <paramref name="place"/>.</summary>
        public void SetBoxBlocked(Matrix4x4 place, Vector3 size, bool isBlocked = true)
        {
            var corners = new System.Numerics.Vector3[8];
            FogObstacle.Corners(place.ToCore(), size.ToCore(), corners);
            War?.SetBlocked(corners, isBlocked);
        }

        /// <summary>Tells of an object through <see cref="Revealed"/> and <see cref="Concealed"/>. It starts concealed.</summary>
        public void Watch(Transform target)
        {
            if (!watched.Exists(one => one.Target == target))
                watched.Add((target, false));
        }

        public void Unwatch(Transform target)
        {
            int at = watched.FindIndex(one => one.Target == target);
            if (at >= 0)
                watched[at] = default;
        }

        /// <summary>What has been explored in every zone, compressed, for a saved game.</summary>
        public byte[] SaveExplored() => War?.SaveExplored() ?? Array.Empty<byte>();

        /// <summary>Puts back what was saved, with no fade. Damaged bytes, or those of other grids, give false.</summary>
        public bool RestoreExplored(byte[] saved)
        {
            if (War?.RestoreExplored(saved) != true)
                return false;
            Step(1);
            return true;
        }

        /// <summary>For a minimap: the fog's alpha, a texel for each cell. Null if the zone has none. Without a zone, it is the first that has.</summary>
        public Texture2D GetTexture(Zone zone = null) => Find(zone).Canvas?.Texture;

        /// <summary>Where a logic point is on that texture, from (0, 0) in the south-west to (1, 1).</summary>
        public Vector2 ToUv(Vector3 logic, Zone zone = null) =>
            Find(zone).Zone is Zone found ? found.Record.Fog.Uv.At(found.Grid.Wrapped(logic.ToCore())).ToUnity() : Vector2.zero;

        /// <summary>Gives a zone's fog to a material whose shader includes the package's fog.</summary>
        public void Bind(Material material, Zone zone = null)
        {
            var (found, field, canvas, _) = Find(zone);
            if (found == null)
                return;
            UvMap uv = found.Record.Fog.Uv;
            material.SetTexture("_CurvedFog", canvas.Texture);
            material.SetVector("_CurvedFogChannel", new Vector4(0, 0, 0, 1));
            material.SetVector("_CurvedFogU", new Vector4(uv.U.X, 0, uv.U.Y, uv.U.Z));
            material.SetVector("_CurvedFogV", new Vector4(uv.V.X, 0, uv.V.Y, uv.V.Z));
            material.SetVector("_CurvedFogWraps", new Vector2(field.Cells.WrapsX ? 1 : 0, field.Cells.WrapsY ? 1 : 0));
        }

        void OnEnable() => RenderPipelineManager.beginCameraRendering += Draw;

        void OnDisable() => RenderPipelineManager.beginCameraRendering -= Draw;

        void OnDestroy() => Close();

        void LateUpdate() => Step(fadeTime > 0 ? Time.deltaTime / fadeTime : 1);

        void Step(float fadeShare)
        {
            if (War == null)
                return;
            war.Viewers.Clear();
            war.Obstacles.Clear();
            foreach (CurvedViewer viewer in CurvedViewer.Active)
                war.Viewers.Add(viewer.Current());
            foreach (CurvedFogObstacle obstacle in CurvedFogObstacle.Active)
                war.Obstacles.Add(obstacle.Current());
            war.Update(fadeShare);
            foreach (var fog in fogs)
                fog.Canvas.Update();
            TellWatched();
        }

        void Draw(ScriptableRenderContext context, Camera drawing)
        {
            if (overlay && drawing.cameraType == CameraType.Game && IsCurrent)
                foreach (var fog in fogs)
                    fog.Overlay.Draw(drawing, gameObject.layer, colour, margin);
        }

        bool IsCurrent => firstZone == (level && level.Zones.Count > 0 ? level.Zones[0] : null);

        /// <summary>Null while the level is closed. It opens at once, so that no frame shows what is hidden and a save can be restored in Start.</summary>
        FogOfWar War
        {
            get
            {
                if (!level && CurvedLevel.Active.Count > 0)
                    level = CurvedLevel.Active[0];
                if (!IsCurrent)
                    Close();
                if (!IsCurrent)
                    Open();
                return war;
            }
        }

        void Open()
        {
            (firstZone, war) = (level.Zones[0], level.NewFog());
            war.LoadNow();
            if (level.Error != null)
                return;
            foreach (Zone zone in level.Zones)
                if (war.FieldOf(zone.Stream) is FogField field)
                    Open(zone, field);
            if (fogs.Count == 0)
                Debug.LogWarning($"{level.folder} has no fog. Build it with the fog stage.", this);
            Loaded?.Invoke();
        }

        void Open(Zone zone, FogField field)
        {
            var drawn = new FogOverlay(zone);
            fogs.Add((zone, field, new FogCanvas(field), drawn));
            Bind(drawn.Material, zone);
            foreach (ViewerRecord record in useBuiltViewers ? zone.Record.Fog.Viewers : Array.Empty<ViewerRecord>())
            {
                builtViewers.Add(Objects.Child(transform, "Viewer"));
                builtViewers[builtViewers.Count - 1].AddComponent<CurvedViewer>().Become(record, zone.Record.Name);
            }
        }

        void Close()
        {
            foreach (var fog in fogs)
            {
                fog.Canvas.Dispose();
                fog.Overlay.Dispose();
            }
            foreach (GameObject viewer in builtViewers.Where(viewer => viewer))
            {
                viewer.SetActive(false); // or it would see until the frame's end
                Objects.Free(viewer);
            }
            fogs.Clear();
            builtViewers.Clear();
            (firstZone, war) = (null, null);
        }

        void TellWatched()
        {
            watched.RemoveAll(one => !one.Target);
            for (int i = 0; i < watched.Count; i++)
            {
                var (target, wasSeen) = watched[i];
                if (!target || wasSeen == (StateAt(target.position) == FogState.Visible))
                    continue;
                watched[i] = (target, !wasSeen);
                (wasSeen ? Concealed : Revealed)?.Invoke(target);
            }
        }

        (Zone Zone, FogField Field, FogCanvas Canvas, FogOverlay Overlay) Find(Zone zone)
        {
            if (War == null)
                return default;
            foreach (var fog in fogs)
                if (zone == null || fog.Zone == zone)
                    return fog;
            return default;
        }
    }
}
