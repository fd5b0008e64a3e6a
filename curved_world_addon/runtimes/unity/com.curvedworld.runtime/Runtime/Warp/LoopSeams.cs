using System;
using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Moves bodies by a whole lap as they cross a loop's seam: the player on to the map, and each LoopBody near the player.</summary>
    public sealed class LoopSeams
    {
        readonly IWarpedWorld world;
        readonly List<(Transform Body, Vector3 Shift)> moved = new List<(Transform, Vector3)>();

        public LoopSeams(IWarpedWorld world) => this.world = world;

        /// <summary>A body has been moved by so much. Shift any positions of it that you have stored.</summary>
        public event Action<Transform, Vector3> Wrapped;

        /// <summary>Call it before physics.</summary>
        public void Step()
        {
            moved.Clear();
            Transform player = world.Player;
            if (player)
                Carry(player, null);
            foreach (LoopBody body in LoopBody.Enabled)
                if (body.transform != player)
                    Carry(body.transform, player);
            // Only now, since a listener may destroy a body.
            foreach (var (body, shift) in moved)
                Wrapped?.Invoke(body, shift);
        }

        void Carry(Transform body, Transform player)
        {
            Vector3 at = body.position;
            IWarpedZone zone = world.ZoneAt(at);
            if (zone == null)
                return;
            Grid grid = zone.Warp.Grid;
            bool isWithPlayer = player && world.ZoneAt(player.position) == zone;
            Vector3 shift = (isWithPlayer ? grid.ShiftNear(at.ToCore(), player.position.ToCore()) : grid.ShiftOntoMap(at.ToCore())).ToUnity();
            if (shift == Vector3.zero)
                return;
            // An interpolated body's transform lags its place in physics. A CharacterController needs the sync.
            Vector3 simulated = body.TryGetComponent(out Rigidbody rigid) ? rigid.position : at;
            body.position = at + shift;
            Physics.SyncTransforms();
            if (rigid)
                rigid.position = simulated + shift;
            moved.Add((body, shift));
        }
    }
}
