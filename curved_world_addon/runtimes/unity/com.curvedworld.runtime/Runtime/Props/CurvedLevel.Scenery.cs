using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace CurvedWorld.Unity
{
    // What a game asks about props, markers, light and fog.
    public sealed partial class CurvedLevel
    {
        /// <summary>The map has put an object in the level. It comes back new each time that it is streamed in.</summary>
        public event Action<CurvedPlace> Spawned;

        /// <summary>All zones' markers, or those whose custom property, "name", "id", "kind" or "parent" has a value. Null is any value.</summary>
        public IEnumerable<Marker> Markers(string key = null, object value = null) =>
            zones.SelectMany(zone => zone.Layer<MarkerLayer>().All).Where(marker => key == null || marker.Matches(key, value));

        /// <summary>The prop that a collider belongs to, or null.</summary>
        public PropPlace PropOf(Collider hit)
        {
            foreach (Zone zone in zones)
                if (zone.Layer<PropColliders>().OwnerOf(hit) is PropPlace owner)
                    return owner;
            return null;
        }

        /// <summary>The probes' linear light on a logic normal at a logic point. With no probes it is white.</summary>
        public Color LightAt(Vector3 logic, Vector3 normal)
        {
            if (!(ZoneAt(logic) is Zone zone && zone.Layer<ProbeLayer>().TryLight(logic.ToCore(), out ProbeLight faces)))
                return Color.white;
            System.Numerics.Vector3 shade = faces.On(normal.normalized.ToCore());
            return new Color(shade.X, shade.Y, shade.Z);
        }

        internal FogOfWar NewFog() => new FogOfWar(stream, false);

        internal void RaiseSpawned(CurvedPlace made) => Spawned?.Invoke(made);

        internal void WarnOfUnknownNames()
        {
            foreach (string warning in map ? map.UnknownNames(this) : Array.Empty<string>())
                Debug.LogWarning(warning, map);
        }
    }
}
