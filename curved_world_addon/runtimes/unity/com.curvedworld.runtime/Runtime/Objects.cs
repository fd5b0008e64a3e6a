using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Makes and frees what a level draws. None of it is ever saved, so whoever makes it must free it.</summary>
    public static class Objects
    {
        /// <summary>An empty object on its parent's layer.</summary>
        public static GameObject Child(Transform parent, string name)
        {
            var child = new GameObject(name) { hideFlags = HideFlags.DontSave | HideFlags.NotEditable, layer = parent.gameObject.layer };
            child.transform.SetParent(parent, false);
            return child;
        }

        /// <summary>Keeps a new mesh, texture or material out of the scene's file, and alive until it is freed.</summary>
        public static T Unsaved<T>(T made) where T : Object
        {
            made.hideFlags = HideFlags.DontSave;
            return made;
        }

        /// <summary>Destroys an object, if there is one, in play or in the editor.</summary>
        public static void Free(Object made)
        {
            if (!made)
                return;
            if (Application.isPlaying)
                Object.Destroy(made);
            else
                Object.DestroyImmediate(made);
        }
    }
}
