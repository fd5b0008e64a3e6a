using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>What a level does before the game's scripts move anything. A character may move in either kind of update.</summary>
    [DefaultExecutionOrder(-CurvedLevel.Order), AddComponentMenu("")]
    sealed class EarlySteps : MonoBehaviour
    {
        internal CurvedLevel Level;

        void FixedUpdate() => Level.Prepare();

        void Update() => Level.Prepare();
    }
}
