using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using Object = UnityEngine.Object;

namespace CurvedWorld.Unity
{
    /// <summary>The game's own materials and prefabs, by the names that they have in Blender. No build or install writes to it.</summary>
    [CreateAssetMenu(menuName = "Curved World/Map", fileName = "Curved Map")]
    public sealed class CurvedMap : ScriptableObject
    {
        /// <summary>An asset, and the name of what it stands for.</summary>
        [Serializable]
        public struct Entry<T> where T : Object
        {
            public string name;
            public T asset;
        }

        [Tooltip("In place of a material. URP's own are made to bend. Any other shader is bound to the warp, and must bend itself.")]
        public List<Entry<Material>> materials = new List<Entry<Material>>();
        [Tooltip("In place of one of the ground's splat layers.")]
        public List<Entry<Material>> layers = new List<Entry<Material>>();
        [Tooltip("In place of each instance of a prop, or at a marker. Leave out Blender's .001.")]
        public List<Entry<GameObject>> prefabs = new List<Entry<GameObject>>();
        [Tooltip("What the speakers play, by the name of their sound's file.")]
        public List<Entry<AudioClip>> sounds = new List<Entry<AudioClip>>();
        [Tooltip("Whether lamps become lights. Those that are baked never do, so that none is doubled.")]
        public bool lamps;

        /// <summary>Null where it has none, as with the other look-ups.</summary>
        public Material MaterialFor(string materialName) => Find(materials, materialName);

        public Material LayerFor(string layerName) => Find(layers, layerName);

        public GameObject PrefabFor(string objectName) => Find(prefabs, objectName) ?? Find(prefabs, PropNames.Plain(objectName));

        public AudioClip SoundFor(string fileName) => Find(sounds, fileName);

        /// <summary>A warning for each name here that none of a level's zones has.</summary>
        public IEnumerable<string> UnknownNames(CurvedLevel level)
        {
            ZoneProps[] props = level.Zones.Select(zone => zone.Layer<PropLayer>()?.Props).Where(one => one != null).ToArray();
            Marker[] markers = level.Markers().ToArray();
            IEnumerable<string> objects = markers.SelectMany(marker => new[] { marker.Name, PropNames.Plain(marker.Name) })
                .Concat(props.SelectMany(one => one.File.Props).Where(prop => !prop.IsMerged).Select(prop => prop.Name));
            return Unknown(nameof(materials), materials, props.SelectMany(one => one.Looks.Keys))
                .Concat(Unknown(nameof(layers), layers, level.Zones.SelectMany(zone => zone.Record.Paint?.Layers ?? Array.Empty<PaintLayer>()).Select(layer => layer.Name)))
                .Concat(Unknown(nameof(prefabs), prefabs, objects))
                .Concat(Unknown(nameof(sounds), sounds, markers.Select(MarkerObjects.SoundOf).Where(sound => sound != null)));
        }

        static T Find<T>(List<Entry<T>> table, string wanted) where T : Object => table.Find(entry => entry.name == wanted && entry.asset).asset;

        static IEnumerable<string> Unknown<T>(string title, List<Entry<T>> table, IEnumerable<string> known) where T : Object =>
            PropNames.Unknown(title, table.Select(entry => entry.name ?? ""), new HashSet<string>(known));
    }
}
