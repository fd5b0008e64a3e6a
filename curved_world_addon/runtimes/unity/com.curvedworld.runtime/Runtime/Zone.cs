using System;
using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>One zone of a level: its record, its warp, and the layers that draw its content and make it collide.</summary>
    public sealed class Zone : IWarpedZone
    {
        readonly List<ZoneLayer> layers = new List<ZoneLayer>();
        readonly WarpTexture warpTexture;

        internal Zone(CurvedLevel level, ZoneStream stream, Transform parent)
        {
            (Level, Stream, Root) = (level, stream, Objects.Child(parent, stream.Record.Name).transform);
            (warpTexture, Light, Palette) = (new WarpTexture(Warp), new ZoneLight(this), new Palette(this));
        }

        public CurvedLevel Level { get; }
        /// <summary>The engine-free part, which decides what is loaded.</summary>
        public ZoneStream Stream { get; }
        public ZoneRecord Record => Stream.Record;
        public Grid Grid => Stream.Grid;
        public ZoneWarp Warp => Stream.Warp;
        /// <summary>What the PVS hides from the level's camera.</summary>
        public Visibility Pvs => Stream.Pvs;
        /// <summary>Whether the camera that is drawing is the level's, so that the PVS holds for it.</summary>
        public bool IsCulling { get; private set; }
        /// <summary>The parent of its objects, at the origin.</summary>
        public Transform Root { get; }
        /// <summary>The player in logic space.</summary>
        public Vector3 Focus => Stream.Focus.ToUnity();
        /// <summary>The camera, where it is drawn.</summary>
        public Vector3 Eye => Stream.Eye.ToUnity();
        /// <summary>The slots whose chunks are drawn. The far field has the rest.</summary>
        public Window Window => Stream.Window;

        internal ZoneLight Light { get; }
        internal Palette Palette { get; }

        /// <summary>The chunks along the square that is centred on the player, without what lingers.</summary>
        internal Int2 Side => Stream.Side;

        /// <summary>Its layer of some type, or null.</summary>
        public T Layer<T>() where T : ZoneLayer
        {
            foreach (ZoneLayer layer in layers)
                if (layer is T found)
                    return found;
            return null;
        }

        /// <summary>The logic height of the ground that collides under a logic point, or NaN. It reads the chunk at once if no body is near.</summary>
        public float Height(Vector3 logic) => Stream.Height(logic.ToCore());

        /// <summary>The same for the ground as it is drawn, at its present LOD.</summary>
        public float DrawnHeight(Vector3 logic) => Stream.DrawnHeight(logic.ToCore());

        /// <summary>Gives a material this zone's warp and baked light, which stay up to date.</summary>
        public void Bind(Material material)
        {
            warpTexture.Bind(material);
            material.SetTexture("_CurvedLight", Light.Texture);
        }

        /// <summary>Metres from the player to a chunk, round any loop.</summary>
        internal float DistanceTo(ChunkRecord chunk) => chunk.LogicBounds.DistanceTo(Stream.Focus + Grid.ShiftTowards(Stream.Focus, chunk.LogicBounds.Centre));

        internal void Open()
        {
            Palette.Open();
            Light.Measure(Palette.Tiles);
            layers.Add(new TerrainLayer(this));
            layers.Add(new PatchLayer(this));
            layers.Add(new GroundColliders(this));
            layers.Add(new ProbeLayer(this));
            layers.Add(new PropLayer(this));
            layers.Add(new PropColliders(this));
            layers.Add(new MarkerLayer(this));
        }

        // These count, since a failure empties the list.
        internal void Update()
        {
            warpTexture.Update();
            Light.Update(Stream.UsesPatches ? TileCache.SideFor(this) : Side);
            if (Level.Player ? Level.ZoneAt(Focus) == this : Level.Zones[0] == this)
                warpTexture.BindGlobally();
            for (int i = 0; i < layers.Count; i++)
                layers[i].Update();
        }

        internal void FixedUpdate()
        {
            for (int i = 0; i < layers.Count; i++)
                layers[i].FixedUpdate();
        }

        internal void Draw(Camera camera)
        {
            if (IsCulling = camera == Level.Camera)
                Pvs.Decide(camera.transform.position.ToCore());
            for (int i = 0; i < layers.Count; i++)
                layers[i].Draw(camera);
        }

        internal void Close()
        {
            for (int i = layers.Count - 1; i >= 0; i--)
                layers[i].Dispose();
            layers.Clear();
            foreach (IDisposable owned in new IDisposable[] { Palette, Light, warpTexture })
                owned.Dispose();
        }
    }
}
