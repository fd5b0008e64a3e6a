using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Streams and draws a zone's props and vegetation.</summary>
    public sealed class PropLayer : ZoneLayer
    {
        readonly PropStreamer streamer;
        readonly PropMeshes meshes = new PropMeshes();
        readonly Dictionary<PropContents, PropBatches> chunks = new Dictionary<PropContents, PropBatches>();
        readonly Dictionary<Prop, GameObject> prefabs = new Dictionary<Prop, GameObject>();
        readonly Spawner spawner;

        public PropLayer(Zone zone) : base(zone)
        {
            if (zone.Record.Props != null)
                Props = new ZoneProps(zone.Level.Source, zone.Record, zone.Layer<ProbeLayer>().Probes, prefabs.ContainsKey);
            Materials = new PropMaterials(zone, Props);
            spawner = new Spawner(zone, place => prefabs[place.Prop]);
            if (Props == null)
                return;
            foreach (Prop prop in Props.File.Props.Where(prop => zone.Level.map && !prop.IsMerged))
                if (zone.Level.map.PrefabFor(prop.Name) is GameObject prefab)
                    prefabs[prop] = prefab;
            streamer = new PropStreamer(Props, zone.Warp, zone.Level.Jobs);
            streamer.Loaded += contents => chunks[contents] = new PropBatches(contents, Materials, meshes);
            streamer.Unloaded += contents =>
            {
                chunks.Remove(contents, out PropBatches batches);
                batches.Dispose();
            };
        }

        /// <summary>Null for a zone that has no props, markers or materials.</summary>
        public ZoneProps Props { get; }
        public PropMaterials Materials { get; }

        /// <summary>The prefabs that take the place of props.</summary>
        internal IReadOnlyDictionary<Prop, GameObject> Prefabs => prefabs;

        public override void Update()
        {
            if (streamer?.Update(Zone.Eye.ToCore(), Zone.Focus.ToCore(), Zone.Window) == true)
            {
                foreach (PropDraw draw in streamer.Draws)
                    if (draw.Group.Places == null)
                        chunks[draw.Contents].Prepare(draw);
                    else
                        spawner.Want(draw.Group.Places, draw.Offset.ToUnity());
                spawner.ClearOthers();
            }
            spawner.Update();
        }

        public override void Draw(Camera camera)
        {
            if (streamer == null)
                return;
            int layer = Zone.Root.gameObject.layer;
            foreach (PropDraw draw in streamer.Draws)
                if (draw.Group.Places == null)
                    chunks[draw.Contents].Draw(draw, camera, layer, Zone.IsCulling && Zone.Pvs.HidesProps(draw.Contents.Chunk.Index));
        }

        public override void Dispose()
        {
            foreach (PropBatches batches in chunks.Values)
                batches.Dispose();
            Materials.Dispose();
        }
    }
}
