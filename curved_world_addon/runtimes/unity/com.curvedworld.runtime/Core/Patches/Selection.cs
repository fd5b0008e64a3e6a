using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// The instances that draw one chunk within a tolerance, and meet its neighbours with no gap. Patches keep their own
    /// surfaces, for which the errors were measured. Where a node is split and the one beside it is not, a seam joins the
    /// coarser edge to the finer. Seams share vertices with both, and stack, so any two sizes are watertight under any warp.
    /// </summary>
    sealed class Selection
    {
        const int LargestNode = 1 << 24;
        /// <summary>Out through each side, anticlockwise from the south, and the corner at which each begins.</summary>
        public static readonly Int2[] Sides = { new Int2(0, -1), new Int2(1, 0), new Int2(0, 1), new Int2(-1, 0) };
        static readonly Vector2[] Corners = { Vector2.Zero, Vector2.UnitX, Vector2.One, Vector2.UnitY };

        public readonly Piece Piece;
        public readonly Quadtree Tree;
        /// <summary>The LOD whose tolerance it has, or −1.</summary>
        public int Level = -1;
        public float Tolerance;
        /// <summary>Whether it must be selected again, and whether that has happened since its blocks were filled.</summary>
        public bool IsStale = true, IsNew;

        // Depth first, so that a node has one run of each.
        readonly PatchInstances[] instances = PatchInstances.ForEachShape();
        readonly List<Node> nodes = new List<Node>();
        readonly (Quadtree Tree, float Tolerance, float Skirt)[] beside = new (Quadtree, float, float)[4];
        readonly Int2 corner, cells;

        struct Node
        {
            public Int2 Square;
            public int Size, After, Patches, Seams, Squares;
        }

        public Selection(Piece piece) =>
            (Piece, Tree, corner, cells) = (piece, piece.Tree, piece.Square.Index * piece.Tree.Side, piece.Tree.Samples.Cells);

        /// <summary>Sets what is past a side: another chunk, or else the depth of a skirt, which is 0 where the ground ends.</summary>
        public void Meet(int side, Selection other, float skirt)
        {
            var next = other == null ? (null, 0, skirt) : (other.Tree, other.Tolerance, 0f);
            IsStale |= next != beside[side];
            beside[side] = next;
        }

        public void Select()
        {
            foreach (PatchInstances shape in instances)
                shape.Count = 0;
            nodes.Clear();
            Visit(Vector2.Zero, Tree.Side);
            nodes.Add(NodeAt(Vector2.Zero, 1)); // where the last runs end
            (IsStale, IsNew) = (false, true);
        }

        /// <summary>Appends its instances, moved by so many cells. With a PVS, it leaves out those that are hidden.</summary>
        public void AppendTo(PatchInstances[] into, Int2 shift, Visibility pvs)
        {
            if (pvs != null && IsHiddenWhole(pvs))
                return;
            int from = 0, end = nodes.Count - 1;
            for (int at = 0; pvs != null && at < end;)
            {
                Node node = nodes[at];
                int bit = pvs.Bit(PvsKind.Nodes, node.Size, node.Square);
                if (bit == 1)
                {
                    Append(into, nodes[from], node, shift);
                    from = node.After;
                }
                at = bit == 0 ? at + 1 : node.After; // with no bit here, smaller nodes have none
            }
            Append(into, nodes[from], nodes[end], shift);
        }

        void Append(PatchInstances[] into, Node from, Node to, Int2 shift)
        {
            into[0].Add(instances[0], from.Patches, to.Patches, shift);
            into[1].Add(instances[1], from.Seams, to.Seams, shift);
            into[2].Add(instances[2], from.Squares, to.Squares, shift);
        }

        bool IsHiddenWhole(Visibility pvs)
        {
            for (int side = 2 * Tree.Side; side <= LargestNode; side *= 2)
                if (pvs.HidesNode(side, corner.Over(side)))
                    return true;
            return pvs.HidesChunk(Piece.Square.Index);
        }

        Node NodeAt(Vector2 place, int size) => new Node
        {
            Square = (corner + Int2.Floor(place)).Over(size), Size = size,
            Patches = instances[0].Count, Seams = instances[1].Count, Squares = instances[2].Count,
        };

        void Visit(Vector2 place, float size)
        {
            int number = nodes.Count;
            if (size >= Quadtree.Leaf)
                nodes.Add(NodeAt(place, (int)size));
            if (Tree.Splits(size, place, Tolerance))
            {
                AddSeams(place, size);
                foreach (Vector2 quarter in Corners)
                    if (Holds(place + quarter * (size / 2)))
                        Visit(place + quarter * (size / 2), size / 2);
            }
            else if (size == Quadtree.Leaf && Tree.IsIrregular(place))
                AddSquares(place);
            else if (size > 1 || !Tree.Samples.IsHole((int)place.X, (int)place.Y))
            {
                Add(PatchShape.Patch, place, new Vector2(size, 0), new Vector3(0, 0, size));
                AddSkirts(PatchShape.Patch, place, size);
            }
            if (size >= Quadtree.Leaf)
            {
                Node node = nodes[number];
                node.After = nodes.Count;
                nodes[number] = node;
            }
        }

        bool Holds(Vector2 place) => place.X >= 0 && place.Y >= 0 && place.X < cells.X && place.Y < cells.Y;

        void AddSeams(Vector2 place, float size)
        {
            Vector2 span = Vector2.Min(cells - place, new Vector2(size)); // a loop's seam may cut a node short
            for (int side = 0; side < 4; side++)
            {
                Vector2 beyond = place + Vector2.Max(Sides[side], default) * span + Vector2.Min(Sides[side], default) * size;
                var (tree, tolerance, _) = beside[side];
                if (Holds(beyond))
                    (tree, tolerance) = (Tree, Tolerance);
                else if (tree != null && side % 2 == 1)
                    beyond.X = beyond.X < 0 ? tree.Samples.Cells.X - Quadtree.SmallestPatch : 0;
                else if (tree != null)
                    beyond.Y = beyond.Y < 0 ? tree.Samples.Cells.Y - Quadtree.SmallestPatch : 0;
                if (tree != null && !tree.Splits(size, beyond, tolerance))
                    Add(PatchShape.Seam, place + Corners[side] * span, (Vector2)Sides[(side + 1) % 4] * size, Vector3.UnitY);
            }
        }

        void AddSquares(Vector2 leaf)
        {
            for (int at = 0; at < Quadtree.Leaf * Quadtree.Leaf; at++)
            {
                Vector2 place = leaf + new Vector2(at % Quadtree.Leaf, at / Quadtree.Leaf);
                if (!Holds(place) || Tree.Samples.IsHole((int)place.X, (int)place.Y))
                    continue;
                // A quarter turn gives the other diagonal.
                if (Tree.Samples.IsRising((int)place.X, (int)place.Y))
                    Add(PatchShape.Square, place, Vector2.UnitX, Vector3.UnitZ);
                else
                    Add(PatchShape.Square, place + Vector2.UnitX, Vector2.UnitY, -Vector3.UnitX);
                AddSkirts(PatchShape.Square, place, 1);
            }
        }

        // A skirt is the same shape, hung from a side where the far field takes over.
        void AddSkirts(PatchShape shape, Vector2 place, float size)
        {
            for (int side = 0; side < 4; side++)
                if (beside[side].Skirt > 0 && !Holds(place + (Vector2)Sides[side] * size))
                    Add(shape, place + Corners[(side + 1) % 4] * size, (Vector2)Sides[(side + 3) % 4] * size, -Vector3.UnitY * beside[side].Skirt);
        }

        // An instance whose mesh's x and z are taken to these two.
        void Add(PatchShape shape, Vector2 place, Vector2 x, Vector3 z)
        {
            // The meshes are flat, so y is free. It keeps the determinant positive, or Unity would turn the faces over.
            Vector3 y = Vector3.Normalize(Vector3.Cross(z, new Vector3(x.X, 0, x.Y)));
            instances[(int)shape].Add(new Matrix4x4(x.X, 0, x.Y, 0, y.X, y.Y, y.Z, 0, z.X, z.Y, z.Z, 0, corner.X + place.X, 0, corner.Y + place.Y, 1));
        }
    }
}
