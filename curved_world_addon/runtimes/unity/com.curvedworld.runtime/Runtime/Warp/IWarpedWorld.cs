using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>What Warpables and seams need of a level.</summary>
    public interface IWarpedWorld
    {
        /// <summary>The body that the level streams round, or null.</summary>
        Transform Player { get; }

        /// <summary>The zone of a logic point. Null while there is none.</summary>
        IWarpedZone ZoneAt(Vector3 logic);

        /// <summary>The zone with a name, or null.</summary>
        IWarpedZone ZoneNamed(string name);
    }

    /// <summary>What Warpables and seams need of a zone.</summary>
    public interface IWarpedZone
    {
        ZoneWarp Warp { get; }

        /// <summary>The height of the ground that collides, under a logic point, or NaN.</summary>
        float Height(Vector3 logic);

        /// <summary>The logic height of the triangles that are drawn there, or NaN.</summary>
        float DrawnHeight(Vector3 logic);
    }
}
