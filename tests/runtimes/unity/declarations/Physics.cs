// Unity's colliders and bodies.
namespace UnityEngine
{
    public partial class Collider : Component { public extern bool enabled { get; set; } }

    public partial class MeshCollider : Collider
    {
        public extern Mesh sharedMesh { get; set; }
        public extern bool convex { get; set; }
    }

    public partial class CapsuleCollider : Collider
    {
        public extern float radius { get; set; }
        public extern float height { get; set; }
    }

    public partial class Rigidbody : Component { public extern Vector3 position { get; set; } }

    public partial class Physics
    {
        public static extern void BakeMesh(int meshID, bool convex);
        public static extern void BakeMesh(EntityId meshEntityId, bool convex); // not in 6000.0
        public static extern void SyncTransforms();
    }
}
