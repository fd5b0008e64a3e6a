using System;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>
    /// One kind of a zone's content. <see cref="Zone"/> lists the layers that it makes, in the order in which they update.
    /// A <see cref="WorldFormatException"/> from any of these methods, or from a job, refuses the export.
    /// </summary>
    public abstract class ZoneLayer : IDisposable
    {
        protected ZoneLayer(Zone zone) => Zone = zone;

        public Zone Zone { get; }

        /// <summary>Each frame, after the game's LateUpdate, with the zone's focus, eye and window set.</summary>
        public virtual void Update() { }

        /// <summary>Before each physics step, in play only.</summary>
        public virtual void FixedUpdate() { }

        /// <summary>Before each camera culls, with the PVS set for it. Instanced draws are submitted here, for that camera alone.</summary>
        public virtual void Draw(Camera camera) { }

        /// <summary>Frees its meshes, textures and buffers. No job is running, and the zone destroys its objects itself.</summary>
        public virtual void Dispose() { }
    }
}
