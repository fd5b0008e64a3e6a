using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>One zone as it streams: its window round the player, and the ground that comes and goes with it.</summary>
    public sealed class ZoneStream
    {
        /// <summary>A row of chunks stays until the player is this share of a chunk past where it is needed.</summary>
        const float Lingering = 0.25f;
        /// <summary>Metres from the player to which a fixed zone with no far field is drawn.</summary>
        const float Horizon = 4000;

        public readonly WorldStream World;
        public readonly ZoneRecord Record;
        public readonly ZoneWarp Warp;
        /// <summary>The meshes of the window and of the far field.</summary>
        public readonly TerrainStream Terrain;
        /// <summary>The GPU terrain. It has no blocks unless the zone <see cref="UsesPatches"/>.</summary>
        public readonly PatchStream Patches;
        public readonly Visibility Pvs;
        /// <summary>The flat ground that bodies stand on.</summary>
        public readonly ColliderStream Colliders;
        /// <summary>The warped collider.</summary>
        public readonly ProxyStream Proxies;
        readonly DrawnGround drawnGround;

        internal ZoneStream(WorldStream world, ZoneRecord record)
        {
            (World, Record, Warp) = (world, record, new ZoneWarp(record));
            Pvs = new Visibility(this);
            Terrain = new TerrainStream(this);
            Patches = new PatchStream(this);
            (Colliders, Proxies, drawnGround) = (new ColliderStream(this), new ProxyStream(this), new DrawnGround(this));
        }

        public Grid Grid => Record.Grid;

        /// <summary>The player in logic space, or else the eye's place there.</summary>
        public Vector3 Focus { get; private set; }

        /// <summary>The camera, where it is drawn.</summary>
        public Vector3 Eye { get; private set; }

        /// <summary>The slots whose chunks are wanted. The far field has the rest.</summary>
        public Window Window { get; private set; }

        /// <summary>The chunks along the square that is centred on the player. The window has these, and what lingers.</summary>
        public Int2 Side => new Int2(SideAlong(0), SideAlong(1));

        /// <summary>Whether the window is drawn by the GPU terrain, and not as meshes.</summary>
        public bool UsesPatches => !Record.IsMesh && Record.Chunks.Length > 0 && (World.Options.UsePatches || Record.Chunks[0].Triangles.Length == 0);

        /// <summary>
        /// The logic height of the ground that collides under a logic point, or NaN if there is none. On a mesh terrain it is
        /// the floor under the point, or up to 0.5 m over it. It reads the chunk at once if no body is near.
        /// </summary>
        public float Height(Vector3 logic)
        {
            try
            {
                return World.Error == null ? Colliders.Height(logic) : float.NaN;
            }
            catch (WorldFormatException refusal)
            {
                World.Fail(refusal.Message);
                return float.NaN;
            }
        }

        /// <summary>The same for the ground as it is drawn. It answers as <see cref="Height"/> for the frames in which it first reads a LOD.</summary>
        public float DrawnHeight(Vector3 logic) => drawnGround.Height(logic);

        /// <summary>Opens the file of a chunk that has ground. Any thread may call it.</summary>
        public ChunkFile OpenChunk(Int2 index) => new ChunkFile(World.Source, Record, Record.ChunkAt(index));

        internal void Update(Vector3 eye)
        {
            if (Numbers.IsFinite(eye))
                Eye = eye;
            Warp.Follow(World.Player ?? Eye);
            Vector3 focus = World.Player ?? Warp.Unwarp(Eye, Focus);
            if (Numbers.IsFinite(focus))
                Focus = focus;
            Window = NextWindow();
            Terrain.Update();
            Patches.Update();
            Colliders.Update();
            Proxies.Update();
            Pvs.Decide(Eye);
        }

        int SideAlong(int axis)
        {
            float reach = Record.Following?.DrawDistance ?? Horizon, chunk = Grid.ChunkCells * (axis == 0 ? Grid.Spacing.X : Grid.Spacing.Y);
            // Each lap of a loop may hold a chunk that is cut short, and still takes a whole slot.
            float lap = chunk * Grid.Cells[axis] / Grid.ChunkCells;
            if (Grid.Wraps(axis))
                reach += MathF.Ceiling(reach / lap) * (chunk * Grid.ChunkCounts[axis] - lap);
            int side = World.Options.Window > 0 ? World.Options.Window : Record.Far?.Window[axis] ?? (int)Math.Min(Math.Ceiling(2 * reach / chunk) + 1, 1 << 24);
            // A second lap would be drawn over the first.
            return Grid.Wraps(axis) && !Warp.IsFollowing ? Math.Min(side, Math.Max(Grid.ChunkCounts[axis], 3)) : side;
        }

        // It holds the square that is centred on the player, and what lingers of the last.
        Window NextWindow()
        {
            Window centred = Grid.WindowRound(Focus, Side);
            Vector2 corner = Grid.ToSlots(Focus) - (Vector2)centred.Size / 2;
            var (west, east) = Linger(0, centred, corner.X);
            var (south, north) = Linger(1, centred, corner.Y);
            return new Window(new Int2(west, south), new Int2(east - west, north - south));
        }

        (int First, int End) Linger(int axis, Window centred, float corner)
        {
            int count = Grid.ChunkCounts[axis], side = centred.Size[axis];
            // A player who is moved back a lap takes the window along.
            int shift = Grid.Wraps(axis) ? (int)Math.Round((centred.Start[axis] - Window.Start[axis]) / (double)count) * count : 0;
            int first = Math.Max(Window.Start[axis] + shift, (int)Math.Floor(corner + 0.5f - Lingering));
            int end = Math.Min(Window.End[axis] + shift, (int)Math.Floor(corner + 0.5f + Lingering) + side);
            if (first >= end || Grid.Wraps(axis) && side >= count && !Warp.IsFollowing)
                return (centred.Start[axis], centred.End[axis]);
            return (Math.Min(first, centred.Start[axis]), Math.Max(end, centred.End[axis]));
        }
    }
}
