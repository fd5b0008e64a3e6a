using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>One zone of a level: its record, its warp, and the layers that stream its content.</summary>
    public sealed class Zone
    {
        readonly List<ZoneLayer> layers = new List<ZoneLayer>();

        public CurvedLevel Level { get; }
        /// <summary>Its place in world.json.</summary>
        public int Number { get; }
        public ZoneRecord Record { get; }
        public Grid Grid => Record.Grid;
        /// <summary>The parent of its objects, at the origin.</summary>
        public Transform Root { get; }
        /// <summary>The player in logic space.</summary>
        public Vector3 Focus { get; private set; }
        /// <summary>The camera, where it is drawn.</summary>
        public Vector3 Eye { get; private set; }
        /// <summary>The slots whose chunks are drawn. The far field has the rest.</summary>
        public Window Window { get; private set; }

        /// <summary>Its layer of some type, or null.</summary>
        public T Layer<T>() where T : ZoneLayer => layers.OfType<T>().FirstOrDefault();
    }
}
