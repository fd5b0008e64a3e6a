using System.Linq;
using CurvedWorld.Unity;
using UnityEngine;

namespace CurvedWorld.Demo
{
    /// <summary>Starts the player at the level's spawn marker, and switches the runtime's features.</summary>
    public sealed class DemoGame : MonoBehaviour
    {
        const string Help = "WASD  run     Shift  sprint     Space  jump     Click  look round     Esc  let go";
        /// <summary>Metres under which the player has run off the side.</summary>
        const float Lowest = -60;

        public CurvedLevel level;
        public CurvedFog fog;
        public DemoPlayer player;

        void Start() => Respawn();

        void Update()
        {
            player.enabled = level.Error == null;
            if (player.transform.position.y < Lowest)
                Respawn();
            level.warpEnabled ^= Input.GetKeyDown(KeyCode.Alpha1);
            level.usePvs ^= Input.GetKeyDown(KeyCode.Alpha2);
            fog.overlay ^= Input.GetKeyDown(KeyCode.Alpha3);
            if (Input.GetKeyDown(KeyCode.Alpha4))
            {
                level.terrainMode = level.terrainMode == TerrainMode.Gpu ? TerrainMode.Meshes : TerrainMode.Gpu;
                level.LoadNow();
            }
        }

        void OnGUI()
        {
            static string State(bool isOn) => isOn ? "on" : "off";
            string switches = $"1  warp {State(level.warpEnabled)}     2  PVS {State(level.usePvs)}     3  fog of war {State(fog.overlay)}"
                + $"     4  GPU terrain {State(level.terrainMode == TerrainMode.Gpu)}";
            GUI.Label(new Rect(16, Screen.height - 56, Screen.width - 32, 48), level.Error ?? $"{Help}\n{switches}");
        }

        void Respawn()
        {
            player.Place(level.Markers("role", "spawn").Select(marker => marker.Matrix.Translation.ToUnity()).FirstOrDefault());
            level.LoadNow();
        }
    }
}
