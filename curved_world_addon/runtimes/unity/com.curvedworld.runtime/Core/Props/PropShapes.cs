using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>What a MeshCollider holds. Instances share one unless they differ by a mirror or a shear.</summary>
    public sealed class PropShape
    {
        public readonly Vector3[] Positions;
        /// <summary>Facing outward. An open mesh has each twice, since Unity's collide on one side only.</summary>
        public readonly int[] Indices;
        public readonly bool IsConvex;
        internal readonly Box Bounds;

        internal PropShape(MeshData mesh, bool isConvex, Matrix4x4 baked)
        {
            (IsConvex, Bounds) = (isConvex, PropExtent.Transformed(mesh.Bounds, baked));
            Positions = new Vector3[mesh.VertexCount];
            for (int vertex = 0; vertex < Positions.Length; vertex++)
                Positions[vertex] = Vector3.Transform(mesh.Position(vertex), baked);
            Indices = Enumerable.Range(0, mesh.IndexCount).Select(mesh.Index).ToArray();
            if (baked.GetDeterminant() < 0)
                Array.Reverse(Indices);
            if (!isConvex && !IsClosed())
                Indices = Indices.Concat(Enumerable.Reverse(Indices)).ToArray();
        }

        /// <summary>Whether each edge is run along as often one way as the other.</summary>
        bool IsClosed()
        {
            var runs = new Dictionary<(Vector3, Vector3), int>();
            for (int corner = 0; corner < Indices.Length; corner++)
            {
                var edge = (Positions[Indices[corner]], Positions[Indices[corner - corner % 3 + (corner + 1) % 3]]);
                runs[edge] = runs.GetValueOrDefault(edge) + 1;
            }
            return runs.All(run => runs.GetValueOrDefault((run.Key.Item2, run.Key.Item1)) == run.Value);
        }
    }

    /// <summary>One collider of one instance.</summary>
    public sealed class PropSolid
    {
        public PropShape Shape { get; internal set; }
        public PropPlace Owner { get; internal set; }
        /// <summary>From the shape's space to logic space.</summary>
        public Vector3 Position { get; internal set; }
        public Quaternion Rotation { get; internal set; }
        public Vector3 Scale { get; internal set; }
    }

    /// <summary>Neighbouring colliders, which come and go together.</summary>
    public sealed class SolidTile
    {
        const int InAChunk = 8;

        public readonly List<PropSolid> Solids = new List<PropSolid>();
        internal Box Bounds;

        /// <summary>A chunk's, but for the props that are <paramref name="replaced"/>. Call it on a thread.</summary>
        internal static SolidTile[] Read(PropsFile file, PropChunk chunk, Grid grid, Func<Prop, bool> replaced, Shared<(int, bool, Matrix4x4), PropShape> shapes)
        {
            PropInstances instances = file.ReadInstances(chunk);
            var tiles = new Dictionary<Int2, SolidTile>();
            float side = grid.Spacing.X * grid.ChunkCells / InAChunk;
            PropShape Make((int Mesh, bool IsConvex, Matrix4x4 Baked) key)
            {
                using MeshData mesh = file.ReadMesh(key.Mesh);
                return new PropShape(mesh, key.IsConvex, key.Baked);
            }
            foreach (PropBatch batch in instances.Batches.Where(batch => !replaced(file.Props[batch.Prop])))
                foreach (var (mesh, isConvex) in file.Props[batch.Prop].Colliders)
                    for (int instance = batch.Start; instance < batch.Start + batch.Count; instance++)
                    {
                        var at = new Placement(instances.Matrices[instance]);
                        PropShape shape = shapes.Get((mesh, isConvex && !at.IsFlat, at.Rest), Make);
                        Matrix4x4 toLogic = Matrix4x4.CreateScale(at.Scale) * Matrix4x4.CreateFromQuaternion(at.Rotation);
                        Box box = PropExtent.Transformed(shape.Bounds, toLogic).Shifted(at.Position);
                        Int2 square = Int2.Floor(new Vector2(box.Centre.X, box.Centre.Z) / side);
                        if (!tiles.TryGetValue(square, out SolidTile tile))
                            tiles[square] = tile = new SolidTile { Bounds = box };
                        tile.Bounds = Numbers.Union(tile.Bounds, box);
                        var owner = new PropPlace(file, instances, batch, instance);
                        tile.Solids.Add(new PropSolid { Shape = shape, Owner = owner, Position = at.Position, Rotation = at.Rotation, Scale = at.Scale });
                    }
            return tiles.Values.ToArray();
        }
    }
}
