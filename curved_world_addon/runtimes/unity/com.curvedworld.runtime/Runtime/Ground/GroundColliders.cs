using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>The flat ground round each body, and the export's warped collider.</summary>
    sealed class GroundColliders : ZoneLayer
    {
        /// <summary>The ground this many metres round a body is waited for.</summary>
        const float AtOnce = 3;

        readonly Transform flat, warped;
        readonly Dictionary<ColliderTile, CookedMesh> tiles = new Dictionary<ColliderTile, CookedMesh>();
        readonly Dictionary<Int2, CookedMesh> proxies = new Dictionary<Int2, CookedMesh>();
        readonly List<CookedMesh> cooking = new List<CookedMesh>();
        GameObject round;

        public GroundColliders(Zone zone) : base(zone)
        {
            (flat, warped) = (Objects.Child(zone.Root, "Flat colliders").transform, Objects.Child(zone.Root, "Warped colliders").transform);
            (flat.gameObject.layer, warped.gameObject.layer) = (zone.Level.colliderLayer, zone.Level.warpedColliderLayer);
            ColliderStream ground = zone.Stream.Colliders;
            ground.Added += tile => (tiles[tile] = Cook(Uploads.ToMesh((tile.Vertices, tile.Indices)), flat)).Repeat(tile.Offsets);
            ground.Moved += tile => tiles[tile].Repeat(tile.Offsets);
            ground.Removed += tile => Drop(tiles, tile);
            zone.Stream.Proxies.Added += (index, mesh) => proxies[index] = Cook(mesh.ToMesh(VertexAttribute.Position), warped);
            zone.Stream.Proxies.Removed += index => Drop(proxies, index);
            zone.Stream.Proxies.Switched += MakeRound;
        }

        public override void Update() => FixedUpdate();

        public override void FixedUpdate()
        {
            for (int i = cooking.Count - 1; i >= 0; i--)
                if (cooking[i].IsCooked || Zone.Level.IsLoadingNow || IsUnderfoot(cooking[i]))
                {
                    cooking[i].Place();
                    cooking.RemoveAt(i);
                }
        }

        public override void Dispose()
        {
            foreach (CookedMesh mesh in tiles.Values)
                mesh.Dispose();
            foreach (CookedMesh mesh in proxies.Values)
                mesh.Dispose();
        }

        bool IsUnderfoot(CookedMesh mesh)
        {
            for (int i = 0; i < Zone.Level.Bodies.Count; i++)
                if (mesh.IsNear(Zone.Level.Bodies[i], AtOnce))
                    return true;
            return false;
        }

        CookedMesh Cook(Mesh mesh, Transform parent)
        {
            var made = new CookedMesh(mesh, parent);
            cooking.Add(made);
            return made;
        }

        void Drop<T>(Dictionary<T, CookedMesh> meshes, T key)
        {
            meshes.Remove(key, out CookedMesh mesh);
            cooking.Remove(mesh);
            mesh.Dispose();
        }

        void MakeRound()
        {
            Objects.Free(round);
            round = Objects.Child(warped, "Round");
            foreach (var (from, to, radius) in Zone.Stream.Proxies.Capsules())
            {
                GameObject part = Objects.Child(round.transform, "Capsule");
                Vector3 along = (to - from).ToUnity();
                part.transform.SetPositionAndRotation(((from + to) / 2).ToUnity(), Quaternion.FromToRotation(Vector3.up, along));
                // With no length between its ends, it is a sphere.
                var capsule = part.AddComponent<CapsuleCollider>();
                (capsule.radius, capsule.height) = (radius, along.magnitude + 2 * radius);
            }
        }
    }
}
