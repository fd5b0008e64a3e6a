using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>A mesh that is cooked on a thread, and then collides at each of some offsets.</summary>
    sealed class CookedMesh : IDisposable
    {
        readonly Mesh mesh;
        readonly Task cooking;
        readonly Transform parent;
        readonly List<MeshCollider> copies = new List<MeshCollider>();
        System.Numerics.Vector3[] offsets = { default };
        bool isPlaced;

        /// <summary>It owns the mesh, which must be readable.</summary>
        public CookedMesh(Mesh mesh, Transform parent) => (this.mesh, this.parent, cooking) = (mesh, parent, Task.Run(mesh.Cooking(false)));

        public bool IsCooked => cooking.IsCompleted;

        /// <summary>Whether a point is within so many metres of a copy, seen from above.</summary>
        public bool IsNear(Vector3 point, float reach)
        {
            Bounds box = mesh.bounds;
            foreach (var offset in offsets)
                if (Math.Abs(point.x - offset.X - box.center.x) < box.size.x / 2 + reach && Math.Abs(point.z - offset.Z - box.center.z) < box.size.z / 2 + reach)
                    return true;
            return false;
        }

        public void Repeat(System.Numerics.Vector3[] newOffsets)
        {
            offsets = newOffsets;
            if (isPlaced)
                Place();
        }

        /// <summary>Makes it collide, and waits for the thread if it must. No collider is ever moved, so none needs its transform synchronised.</summary>
        public void Place()
        {
            cooking.Wait();
            isPlaced = true;
            var wanted = new List<Vector3>(Array.ConvertAll(offsets, offset => offset.ToUnity()));
            foreach (MeshCollider copy in copies.ToArray())
                if (!wanted.Remove(copy.transform.localPosition))
                    Drop(copy);
            foreach (Vector3 offset in wanted)
            {
                GameObject made = Objects.Child(parent, "Ground");
                made.transform.localPosition = offset;
                var copy = made.AddComponent<MeshCollider>();
                copy.sharedMesh = mesh;
                copies.Add(copy);
            }
        }

        public void Dispose()
        {
            cooking.Wait();
            Array.ForEach(copies.ToArray(), Drop);
            Objects.Free(mesh);
        }

        void Drop(MeshCollider copy)
        {
            copies.Remove(copy);
            if (!copy)
                return;
            copy.enabled = false;
            Objects.Free(copy.gameObject);
        }
    }
}
