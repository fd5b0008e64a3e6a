using System;
using System.Collections.Generic;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Streams and draws an export of Curved World Builder. Keep it at the origin, unturned.</summary>
    [ExecuteAlways, DefaultExecutionOrder(Order)]
    public sealed class CurvedLevel : MonoBehaviour
    {
        /// <summary>Its execution order: it draws what the game's scripts have done in the same frame.</summary>
        public const int Order = 1000;

        /// <summary>The body that the level streams round. Without one it streams round the camera.</summary>
        public Transform player;
        /// <summary>Off, the level is drawn flat.</summary>
        public bool warpEnabled = true;

        /// <summary>The zones exist. Their content follows over the next frames.</summary>
        public event Action Opened;
        /// <summary>The zones are about to be let go.</summary>
        public event Action Closing;
        /// <summary>A body has been moved by a lap round a loop.</summary>
        public event Action<Transform, Vector3> Wrapped;

        /// <summary>The levels that are enabled.</summary>
        public static IReadOnlyList<CurvedLevel> Active { get; }
        public IReadOnlyList<Zone> Zones { get; }
        /// <summary>The export's files.</summary>
        public IFileSource Source { get; }
        /// <summary>True within LoadNow, when no work is put off to a later frame.</summary>
        public bool IsLoadingNow { get; }

        /// <summary>The zone whose map holds a logic point, or else is nearest it. Null while there is none.</summary>
        public Zone ZoneAt(Vector3 logic) => null;

        /// <summary>Refuses the export. The first cause is kept.</summary>
        public void Fail(string message) { Opened?.Invoke(); Closing?.Invoke(); Wrapped?.Invoke(null, default); }
    }
}
