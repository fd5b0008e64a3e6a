using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using Numerics = System.Numerics;

namespace CurvedWorld.Unity
{
    /// <summary>The props' flat colliders round the player and the other bodies. Their objects are pooled, and their meshes shared.</summary>
    public sealed class PropColliders : ZoneLayer
    {
        const int CollidersInAStep = 16;

        readonly NearSolids near;
        readonly List<Numerics.Vector3> bodies = new List<Numerics.Vector3>();
        readonly Dictionary<(SolidTile, Int2), Copy> copies = new Dictionary<(SolidTile, Int2), Copy>();
        readonly Dictionary<PropShape, Cooked> meshes = new Dictionary<PropShape, Cooked>();
        readonly Dictionary<Collider, PropSolid> solids = new Dictionary<Collider, PropSolid>();
        readonly Stack<MeshCollider> pool = new Stack<MeshCollider>();

        sealed class Cooked
        {
            public Mesh Mesh;
            /// <summary>None until it is cooked.</summary>
            public int Users;
            public Action Ready;
        }

        /// <summary>A tile, at one offset round a loop.</summary>
        sealed class Copy
        {
            public SolidTile Tile;
            public Vector3 Offset;
            public PropShape[] Shapes;
            public readonly Stack<MeshCollider> Colliders = new Stack<MeshCollider>();
            public bool IsWanted = true;
        }

        public PropColliders(Zone zone) : base(zone)
        {
            PropLayer props = zone.Layer<PropLayer>();
            if (props.Props == null)
                return;
            var replaced = new HashSet<Prop>(props.Prefabs.Keys.Where(prop => props.Prefabs[prop].GetComponentInChildren<Collider>(true)));
            near = new NearSolids(props.Props.File, zone.Grid, zone.Level.Jobs, replaced.Contains);
            near.Entered += Enter;
            near.Left += (tile, laps) =>
            {
                copies.Remove((tile, laps), out Copy copy);
                copy.IsWanted = false;
                // One that is still being built finds out at its next step.
                if (copy.Colliders.Count == tile.Solids.Count)
                    zone.Level.Jobs.Later(() => Step(copy));
            };
        }

        /// <summary>The instance that one of these colliders belongs to, or null for any other.</summary>
        public PropPlace OwnerOf(Collider collider) => collider ? solids.GetValueOrDefault(collider)?.Owner : null;

        public override void Update()
        {
            bodies.Clear();
            for (int i = 0; i < Zone.Level.Bodies.Count; i++)
                bodies.Add(Zone.Level.Bodies[i].ToCore());
            near?.Update(bodies, Zone.Level.colliderReach);
        }

        public override void Dispose()
        {
            foreach (Cooked cooked in meshes.Values)
                Objects.Free(cooked.Mesh);
        }

        void Enter(SolidTile tile, Int2 laps)
        {
            PropShape[] shapes = tile.Solids.Select(solid => solid.Shape).Distinct().ToArray();
            Copy copy = copies[(tile, laps)] = new Copy { Tile = tile, Offset = Zone.Grid.LapShift(laps).ToUnity(), Shapes = shapes };
            Zone.Level.Jobs.Later(() => Cook(copy, 0));
        }

        /// <summary>Takes each of its shapes' meshes in turn. A new one is cooked on a thread, and is shared only after that.</summary>
        void Cook(Copy copy, int next)
        {
            for (; next < copy.Shapes.Length && meshes.TryGetValue(copy.Shapes[next], out Cooked known); next++)
            {
                if (known.Users == 0)
                {
                    known.Ready += () => Cook(copy, next);
                    return;
                }
                known.Users++;
            }
            if (next == copy.Shapes.Length)
            {
                Step(copy);
                return;
            }
            PropShape shape = copy.Shapes[next];
            Cooked cooked = meshes[shape] = new Cooked { Mesh = Uploads.ToMesh((shape.Positions, shape.Indices)) };
            Action cook = cooked.Mesh.Cooking(shape.IsConvex);
            Zone.Level.Jobs.Submit(() =>
            {
                cook();
                return next + 1;
            }, after =>
            {
                cooked.Users = 1;
                cooked.Ready?.Invoke();
                cooked.Ready = null;
                Cook(copy, after);
            }, -0.002f);
        }

        void Step(Copy copy)
        {
            int goal = copy.IsWanted ? copy.Tile.Solids.Count : 0;
            for (int step = 0; step < CollidersInAStep && copy.Colliders.Count != goal; step++)
                if (copy.IsWanted)
                    copy.Colliders.Push(Take(copy.Tile.Solids[copy.Colliders.Count], copy.Offset));
                else
                    Return(copy.Colliders.Pop());
            if (copy.Colliders.Count != goal)
                Zone.Level.Jobs.Later(() => Step(copy));
            else if (!copy.IsWanted)
                foreach (PropShape shape in copy.Shapes)
                    if (--meshes[shape].Users == 0 && meshes.Remove(shape, out Cooked cooked))
                        Objects.Free(cooked.Mesh);
        }

        MeshCollider Take(PropSolid solid, Vector3 offset)
        {
            if (!pool.TryPop(out MeshCollider collider))
                (collider = Objects.Child(Zone.Root, "Prop collider").AddComponent<MeshCollider>()).enabled = false;
            collider.gameObject.layer = Zone.Level.colliderLayer;
            collider.transform.SetPositionAndRotation(solid.Position.ToUnity() + offset, solid.Rotation.ToUnity());
            collider.transform.localScale = solid.Scale.ToUnity();
            (collider.convex, collider.sharedMesh, collider.enabled) = (solid.Shape.IsConvex, meshes[solid.Shape].Mesh, true);
            solids[collider] = solid;
            return collider;
        }

        void Return(MeshCollider collider)
        {
            (collider.enabled, collider.sharedMesh) = (false, null);
            solids.Remove(collider);
            pool.Push(collider);
        }
    }
}
