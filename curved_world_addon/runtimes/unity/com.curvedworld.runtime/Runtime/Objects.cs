using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Makes and frees what a level draws. None of it is ever saved, so whoever makes it must free it.</summary>
    public static class Objects
    {
        /// <summary>An empty object on its parent's layer.</summary>
        public static GameObject Child(Transform parent, string name)
        {
            GameObject child = Unsaved(new GameObject(name) { layer = parent.gameObject.layer });
            child.transform.SetParent(parent, false);
            return child;
        }

        /// <summary>Outside play, keeps something new out of the scene's file and the hierarchy, and alive until it is freed.</summary>
        public static T Unsaved<T>(T made) where T : Object
        {
            if (!Application.isPlaying)
                made.hideFlags = HideFlags.HideAndDontSave;
            return made;
        }

        /// <summary>Destroys an object, if there is one, in play or in the editor.</summary>
        public static void Free(Object made)
        {
            if (!made)
                return;
            if (Application.isPlaying && made.hideFlags != HideFlags.HideAndDontSave)
                Object.Destroy(made);
            else
                Object.DestroyImmediate(made);
        }
    }
}
