using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>
    /// On each object that the map puts in the level. The object stays in logic space. Its meshes are bent and lit by the probes,
    /// and its lights, particles and sounds are moved to where they are drawn, unless a <see cref="Warpable"/> holds them already.
    /// </summary>
    [AddComponentMenu(""), DefaultExecutionOrder(CurvedLevel.Order + 1)]
    public sealed class CurvedPlace : MonoBehaviour
    {
        static readonly int AnchorId = Shader.PropertyToID("_Anchor");

        readonly List<(Renderer Renderer, Box Own, Matrix4x4 Pose)> parts = new List<(Renderer, Box, Matrix4x4)>();
        /// <summary>Each with its pose under its parent before any warp. They keep their paths, which animations need.</summary>
        readonly List<(Transform Part, Vector3 Offset, Quaternion Turn)> carried = new List<(Transform, Vector3, Quaternion)>();
        Zone zone;
        Func<Box, Box> warped;
        Vector3 anchor;
        int revision = -1;

        /// <summary>What it stands for: the prop, the marker with its id, and the custom properties.</summary>
        public PropPlace Place { get; private set; }

        internal void Begin(Zone owner, PropPlace place, GameObject made, Vector3 logicAnchor)
        {
            (zone, Place, warped, anchor) = (owner, place, owner.Warp.Bounds, transform.InverseTransformPoint(logicAnchor));
            foreach (MonoBehaviour script in made.GetComponents<MonoBehaviour>().Where(script => script))
                PropFields.Set(script, place.Properties, field => field.IsPublic || field.IsDefined(typeof(SerializeField), false), Vector);
            Gather(transform);
        }

        /// <summary>Whether it is seen or heard, but has no mesh to bend and nothing that must stay flat.</summary>
        internal static bool IsCarried(Transform part) =>
            (part.TryGetComponent(out Light _) || part.TryGetComponent(out AudioSource _) || part.TryGetComponent(out Camera _)
                || part.TryGetComponent(out Renderer renderer) && !IsMesh(renderer))
            && !part.GetComponentInChildren<Collider>(true) && !part.GetComponentInChildren<Warpable>(true);

        internal void LateUpdate()
        {
            if (zone == null)
                return;
            bool hasChanged = zone.Warp.Revision != revision;
            revision = zone.Warp.Revision;
            foreach (var (part, offset, turn) in carried)
                if (part && part.parent)
                    Carry(part, part.parent.TransformPoint(offset), part.parent.rotation * turn);
            for (int i = 0; i < parts.Count; i++)
            {
                var (renderer, own, before) = parts[i];
                if (!renderer)
                    continue;
                Matrix4x4 pose = (renderer is SkinnedMeshRenderer skin && skin.rootBone ? skin.rootBone : renderer.transform).localToWorldMatrix;
                bool hasMoved = !pose.Equals(before);
                if (!hasChanged && !hasMoved)
                    continue;
                parts[i] = (renderer, own, pose);
                Box box = PropExtent.Transformed(own, pose.ToCore());
                Vector3 held = transform.TransformPoint(anchor);
                renderer.bounds = PropExtent.Of(box, Place.Follow, held.ToCore()).Drawn(warped, default).ToUnity();
                if (hasMoved)
                    Dress(renderer, held - pose.GetPosition(), box.Centre);
            }
        }

        void Carry(Transform part, Vector3 logic, Quaternion rotation)
        {
            var placing = new Placing { Position = logic.ToCore(), Rotation = rotation.ToCore(), IsUpright = Place.Follow != Follow.Position };
            part.SetPositionAndRotation(placing.Drawn(zone.Warp.Table, out Numerics.Quaternion turned).ToUnity(), turned.ToUnity());
        }

        void Dress(Renderer renderer, Vector3 toAnchor, Numerics.Vector3 middle)
        {
            MaterialPropertyBlock block = ProbeBlocks.Of(renderer);
            block.SetVector(AnchorId, toAnchor);
            if (zone.Layer<ProbeLayer>() is ProbeLayer probes && probes.TryLight(middle, out ProbeLight light))
                block.SetProbes(light);
            renderer.SetPropertyBlock(block);
        }

        void Gather(Transform part)
        {
            if (part.TryGetComponent(out Warpable _))
            {
                if (part.GetComponentInChildren<Renderer>(true) && !GetComponentInChildren<CurvedLit>(true))
                    gameObject.AddComponent<CurvedLit>();
                return;
            }
            if (part != transform && IsCarried(part))
            {
                if (Place.Follow != Follow.None)
                    carried.Add((part, part.localPosition, part.localRotation));
                return;
            }
            if (part.TryGetComponent(out Renderer renderer) && IsMesh(renderer))
            {
                PropMaterials materials = zone.Layer<PropLayer>().Materials;
                renderer.sharedMaterials = Array.ConvertAll(renderer.sharedMaterials, own => own ? materials.Bent(own, Place.Follow) : own);
                parts.Add((renderer, new Box(renderer.localBounds.min.ToCore(), renderer.localBounds.max.ToCore()), default));
            }
            for (int child = 0; child < part.childCount; child++)
                Gather(part.GetChild(child));
        }

        static bool IsMesh(Renderer renderer) => renderer is MeshRenderer || renderer is SkinnedMeshRenderer;

        /// <summary>JSON has no vectors or colours. The numbers keep Blender's order.</summary>
        static object Vector(Type type, float[] numbers)
        {
            float At(int place) => place < numbers.Length ? numbers[place] : 1;
            return type == typeof(float[]) ? numbers
                : type == typeof(Vector2) ? new Vector2(At(0), At(1))
                : type == typeof(Vector3) ? new Vector3(At(0), At(1), At(2))
                : type == typeof(Vector4) ? new Vector4(At(0), At(1), At(2), At(3))
                : type == typeof(Color) ? (object)new Color(At(0), At(1), At(2), At(3)).gamma : null;
        }
    }
}
