using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace CurvedWorld.Unity
{
    // Where bodies are, and what they need before each physics step.
    public sealed partial class CurvedLevel : IWarpedWorld
    {
        readonly List<Vector3> bodies = new List<Vector3>();
        LoopSeams seams;

        /// <summary>The player, or a <see cref="LoopBody"/>, has been moved by a lap round a loop.</summary>
        public event Action<Transform, Vector3> Wrapped;

        /// <summary>The player if it is set and active. Outside play there is none, and the level is shown round the Scene view's camera.</summary>
        public Transform Player => Application.isPlaying && player && player.gameObject.activeInHierarchy ? player : null;

        /// <summary>The logic positions that have colliders round them. None outside play.</summary>
        public IReadOnlyList<Vector3> Bodies => bodies;

        /// <summary>The zone whose map holds a logic point, or else is nearest it. Null while there is none.</summary>
        public Zone ZoneAt(Vector3 logic)
        {
            ZoneStream found = stream?.ZoneAt(logic.ToCore());
            foreach (Zone zone in zones)
                if (zone.Stream == found)
                    return zone;
            return null;
        }

        /// <summary>The zone with this name in Blender, or null.</summary>
        public Zone ZoneNamed(string zoneName) => zones.FirstOrDefault(zone => zone.Record.Name == zoneName);

        /// <summary>The offset from one logic point to another, over a loop's seam if that is shorter.</summary>
        public Vector3 ShortestWay(Vector3 from, Vector3 to) =>
            ZoneAt(from)?.Grid.ShortestWay(from.ToCore(), to.ToCore()).ToUnity() ?? to - from;

        IWarpedZone IWarpedWorld.ZoneAt(Vector3 logic) => ZoneAt(logic);

        IWarpedZone IWarpedWorld.ZoneNamed(string zoneName) => ZoneNamed(zoneName);

        /// <summary>Moves bodies over seams, and puts the ground under them.</summary>
        internal void Prepare()
        {
            if (seams == null)
            {
                seams = new LoopSeams(this);
                seams.Wrapped += (body, shift) => Wrapped?.Invoke(body, shift);
            }
            seams.Step();
            FindBodies();
            stream?.UpdateColliders(Player?.position.ToCore());
            try
            {
                for (int i = 0; i < zones.Length; i++)
                    zones[i].FixedUpdate();
            }
            catch (WorldFormatException refusal)
            {
                Fail(refusal.Message);
            }
        }

        void FindBodies()
        {
            bodies.Clear();
            if (!Application.isPlaying || stream == null)
                return;
            if (Player)
                bodies.Add(player.position);
            else
                foreach (Zone zone in zones)
                    bodies.Add(zone.Focus);
            foreach (GroundBody body in GroundBody.Active)
                bodies.Add(body.transform.position);
            foreach (LoopBody body in LoopBody.Enabled)
                bodies.Add(body.transform.position);
            stream.Bodies.Clear();
            for (int i = Player ? 1 : zones.Length; i < bodies.Count; i++)
                stream.Bodies.Add(bodies[i].ToCore());
        }
    }
}
