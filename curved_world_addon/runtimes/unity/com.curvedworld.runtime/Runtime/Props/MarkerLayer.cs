using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>A zone's markers: as data, and as objects within the window where the map asks for them.</summary>
    public sealed class MarkerLayer : ZoneLayer
    {
        readonly Dictionary<Int2, PropPlace[]> places = new Dictionary<Int2, PropPlace[]>();
        readonly ChunkWindow window;
        readonly Spawner spawner;

        public MarkerLayer(Zone zone) : base(zone)
        {
            PropsFile file = zone.Layer<PropLayer>().Props?.File;
            CurvedMap map = zone.Level.map;
            (All, window) = (file?.ReadMarkers() ?? Array.Empty<Marker>(), new ChunkWindow(zone.Grid));
            spawner = new Spawner(zone, place => map.PrefabFor(place.Name));
            if (zone == zone.Level.Zones[0])
                zone.Level.Jobs.Later(zone.Level.WarnOfUnknownNames);
            if (file == null || !map)
                return;
            // An object with a mesh is replaced as a prop.
            var props = new HashSet<string>(file.Props.Select(prop => prop.Name));
            places = All.Where(marker => !(marker.Kind == MarkerKind.Object && props.Contains(PropNames.Plain(marker.Name))) && IsWanted(marker, map))
                .GroupBy(ChunkOf, marker => new PropPlace(marker)).ToDictionary(chunk => chunk.Key, chunk => chunk.ToArray());
        }

        /// <summary>In the order of their ids.</summary>
        public IReadOnlyList<Marker> All { get; }

        public override void Update()
        {
            if (places.Count == 0)
                return;
            window.MoveTo(Zone.Window);
            foreach (Int2 index in window.Held.Keys)
                if (places.TryGetValue(index, out PropPlace[] near))
                    spawner.Want(near, Zone.Grid.ShiftTowards(near[0].Matrix.Translation, Zone.Focus.ToCore()).ToUnity());
            spawner.ClearOthers();
            spawner.Update();
        }

        /// <summary>A sun lights all of a zone, so it is the game's to make, and never streams.</summary>
        bool IsWanted(Marker marker, CurvedMap map) => map.PrefabFor(marker.Name) || marker.Kind switch
        {
            MarkerKind.Light => map.lamps && new Lamp(marker) is var lamp && lamp.Kind != LampKind.Sun && !lamp.IsBakedIn(Zone.Record),
            MarkerKind.Speaker => (bool)map.SoundFor(MarkerObjects.SoundOf(marker)),
            _ => false,
        };

        Int2 ChunkOf(Marker marker)
        {
            Int2 index = Zone.Grid.IndexAt(marker.Matrix.Translation), counts = Zone.Grid.ChunkCounts;
            return new Int2(Math.Clamp(index.X, 0, counts.X - 1), Math.Clamp(index.Y, 0, counts.Y - 1));
        }
    }
}
