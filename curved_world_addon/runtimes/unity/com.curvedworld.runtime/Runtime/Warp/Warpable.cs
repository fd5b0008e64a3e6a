using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>
    /// Draws its children where the warp takes it: a character's model, a camera, particles, a light or a sound. Put it
    /// under a body. It stays in logic space itself. Each child keeps the offset that it came with, and is placed in the
    /// level's LateUpdate, after the game's. So move or turn this object, or the child's children, and never the child.
    /// </summary>
    [AddComponentMenu("Curved World/Warpable"), DisallowMultipleComponent]
    public sealed class Warpable : MonoBehaviour
    {
        static readonly WarpBatch Batch = new WarpBatch();

        [Tooltip("Lean with the ground, so that up stays up. Off, the children only move.")]
        public bool upright = true;
        [Tooltip("Rise or sink by as much as the drawn ground here differs from the one that collides.")]
        public bool feetOnGround;
        [Tooltip("For a third-person camera: an object in logic space. The children face where that is drawn.")]
        public Transform aim;
        [Tooltip("The zone whose warp it takes. If empty, that is whichever zone it is in.")]
        public string zoneName = "";

        readonly List<WarpBatch.Visual> visuals = new List<WarpBatch.Visual>();
        string missingZone;

        /// <summary>The level that places it. Needed only where several are enabled at once.</summary>
        public IWarpedWorld World { get; set; }
        /// <summary>The zone whose warp it last took, or null.</summary>
        public IWarpedZone Zone { get; private set; }

        /// <summary>Places the children of all a level's Warpables, in one job, and bounds its Bendables. The level calls this once a frame.</summary>
        public static void PlaceAll(IWarpedWorld world)
        {
            Batch.Place(world);
            Bendable.BoundAll(world);
        }

        /// <summary>Chooses its zone, and says where it stands in logic space.</summary>
        internal Placing Locate(IWarpedWorld world)
        {
            transform.GetPositionAndRotation(out Vector3 position, out Quaternion rotation);
            var placing = new Placing
            {
                Position = position.ToCore(), IsUpright = upright,
                Rotation = new System.Numerics.Quaternion(rotation.x, rotation.y, rotation.z, rotation.w),
            };
            Zone = ChooseZone(world, position);
            if (Zone == null)
                return placing;
            Grid grid = Zone.Warp.Grid;
            // Where the copies of a loop are drawn apart, stand on the one round the player.
            if (Zone.Warp.Repeats && world.Player)
                placing.Position += grid.ShiftNear(placing.Position, world.Player.position.ToCore());
            if (aim)
                (placing.Aims, placing.Aim) = (true, placing.Position + grid.ShortestWay(placing.Position, aim.position.ToCore()));
            if (feetOnGround)
            {
                Vector3 feet = placing.Position.ToUnity();
                placing.Position.Y += Placing.Lift(feet.y, Zone.Height(feet), Zone.DrawnHeight(feet));
            }
            return placing;
        }

        IWarpedZone ChooseZone(IWarpedWorld world, Vector3 logic)
        {
            IWarpedZone named = string.IsNullOrEmpty(zoneName) ? null : world.ZoneNamed(zoneName);
            IWarpedZone zone = named ?? world.ZoneAt(logic);
            if (zone != named && !string.IsNullOrEmpty(zoneName) && missingZone != zoneName)
                Debug.LogError($"The level has no zone called \"{missingZone = zoneName}\". Correct Zone Name, or clear it.", this);
            return zone;
        }

        void OnEnable()
        {
            for (int number = 0; number < transform.childCount; number++)
                visuals.Add(Batch.Add(this, transform.GetChild(number)));
        }

        void OnDisable()
        {
            foreach (WarpBatch.Visual visual in visuals)
            {
                Batch.Remove(visual);
                if (visual.Child && visual.Child.parent == transform)
                    visual.Child.SetLocalPositionAndRotation(visual.Offset, visual.Turn);
            }
            visuals.Clear();
        }

        void OnTransformChildrenChanged()
        {
            if (!isActiveAndEnabled)
                return;
            OnDisable();
            OnEnable();
        }
    }
}
