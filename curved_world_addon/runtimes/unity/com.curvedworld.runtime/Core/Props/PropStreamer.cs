using System;
using System.Collections.Generic;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>One copy of a group that is within its distance.</summary>
    public struct PropDraw
    {
        public PropContents Contents;
        public PropGroup Group;
        public int Lod;
        /// <summary>In logic space: some laps round a loop.</summary>
        public Vector3 Offset;
        /// <summary>It holds the copy as it is drawn.</summary>
        public Box Bounds;
    }

    /// <summary>Reads a zone's props by their own bounds and distances, and says what to draw. Under any warp but the built one, distances are the flat level's.</summary>
    public sealed class PropStreamer
    {
        /// <summary>Metres before its distance at which a chunk is read. It is let go at twice that, and a prefab at that.</summary>
        const float Ahead = 16;
        /// <summary>Distances are measured again when the eye has moved so far.</summary>
        const float Stride = 1;
        /// <summary>Groups that get a box of their own in one update, after the warp has changed.</summary>
        const int TightenedAtOnce = 32;

        /// <summary>A chunk has been read, or is let go.</summary>
        public event Action<PropContents> Loaded, Unloaded;
        /// <summary>What to draw. A group of prefabs has one copy, the nearest to the player.</summary>
        public readonly List<PropDraw> Draws = new List<PropDraw>();

        readonly ZoneProps props;
        readonly ZoneWarp warp;
        readonly Jobs jobs;
        readonly Func<Box, Box> bounds;
        readonly Slot[] slots;
        readonly ChunkWindow window;
        readonly List<Vector3> offsets = new List<Vector3>();
        readonly float farthest;
        Vector3 eye, logicEye, focus;
        bool isStale = true;
        int revision = -1, tightenings;

        sealed class Slot
        {
            public PropChunk Chunk;
            public Job Job;
            public PropContents Contents;
            public PropExtent Extent;
            public bool[] IsShown;
            /// <summary>By group, or -1 for all of them, and offset.</summary>
            public readonly Dictionary<(int, Vector3), Box> Boxes = new Dictionary<(int, Vector3), Box>();
        }

        public PropStreamer(ZoneProps props, ZoneWarp warp, Jobs jobs)
        {
            (this.props, this.warp, this.jobs, bounds, window) = (props, warp, jobs, warp.Bounds, new ChunkWindow(warp.Grid));
            slots = Array.ConvertAll(props.File.Chunks, chunk => new Slot { Chunk = chunk });
            farthest = props.Zone.Following?.DrawDistance ?? float.PositiveInfinity;
        }

        /// <summary>
        /// Takes the camera where it is drawn, the player in logic space, and the slots whose ground is drawn. True if
        /// <see cref="Draws"/> is new. It allocates only when a chunk comes or the window moves.
        /// </summary>
        public bool Update(Vector3 drawnEye, Vector3 player, Window ground)
        {
            bool hasChanged = warp.Revision != revision;
            isStale |= warp.Repeats && (warp.Grid.WrapsX || warp.Grid.WrapsY) && window.MoveTo(ground);
            if (!isStale && !hasChanged && Vector3.Distance(drawnEye, eye) <= Stride && Vector3.Distance(player, focus) <= Stride)
                return false;
            (eye, focus, revision, isStale) = (drawnEye, player, warp.Revision, false);
            logicEye = warp.IsBaked ? default : warp.Unwarp(eye, focus);
            // While the warp keeps changing, a chunk's groups share one box.
            tightenings = hasChanged ? 0 : TightenedAtOnce;
            Draws.Clear();
            foreach (Slot slot in slots)
            {
                if (hasChanged)
                    slot.Boxes.Clear();
                Review(slot);
            }
            return true;
        }

        void Review(Slot slot)
        {
            FindOffsets(slot.Chunk);
            int drawn = Draws.Count;
            float distance = float.PositiveInfinity;
            foreach (Vector3 offset in offsets)
                distance = Math.Min(distance, Distance(slot.Chunk.WarpedBounds, slot.Chunk.LogicBounds, offset));
            for (int number = 0; number < slot.Contents?.Groups.Length; number++)
                Choose(slot, number);
            float beyond = distance - Math.Min(slot.Chunk.Distance, farthest);
            if (beyond <= Ahead && slot.Job == null)
                Load(slot, distance);
            else if (beyond > 2 * Ahead && slot.Job != null && Draws.Count == drawn)
                Unload(slot);
        }

        void Choose(Slot slot, int number)
        {
            PropGroup group = slot.Contents.Groups[number];
            bool isPrefab = group.Places != null;
            // A prefab has a state, so it must not come and go at each step.
            float grace = isPrefab && slot.IsShown[number] ? Ahead : 0;
            slot.IsShown[number] = false;
            for (int copy = 0; copy < (isPrefab ? 1 : offsets.Count); copy++)
            {
                Vector3 offset = isPrefab ? warp.Grid.ShiftTowards(group.Extent.Logic.Centre, focus) : offsets[copy];
                float distance = Distance(group.Warped, group.Extent.Logic, offset) - grace;
                int lod = distance <= farthest ? group.LodAt(distance) : -1;
                if (lod < 0)
                    continue;
                slot.IsShown[number] = true;
                Box box = warp.IsBaked || isPrefab ? group.Warped : Drawn(slot, number, offset);
                Draws.Add(new PropDraw { Contents = slot.Contents, Group = group, Lod = lod, Offset = offset, Bounds = box });
            }
        }

        Box Drawn(Slot slot, int number, Vector3 offset)
        {
            if (slot.Boxes.TryGetValue((number, offset), out Box box))
                return box;
            if (tightenings-- > 0)
                return slot.Boxes[(number, offset)] = slot.Contents.Groups[number].Extent.Drawn(bounds, offset);
            isStale = true;
            return slot.Boxes.TryGetValue((-1, offset), out box) ? box : slot.Boxes[(-1, offset)] = slot.Extent.Drawn(bounds, offset);
        }

        float Distance(Box warped, Box logic, Vector3 offset) => warp.IsBaked ? warped.DistanceTo(eye) : logic.DistanceTo(logicEye - offset);

        /// <summary>The copy nearest the player, and any other in the window.</summary>
        void FindOffsets(PropChunk chunk)
        {
            offsets.Clear();
            offsets.Add(warp.Repeats ? warp.Grid.ShiftTowards(chunk.LogicBounds.Centre, focus) : Vector3.Zero);
            if (warp.Repeats && window.Held.TryGetValue(chunk.Index, out Int2[] copies))
                foreach (Int2 laps in copies)
                    if (warp.Grid.LapShift(laps) != offsets[0])
                        offsets.Add(warp.Grid.LapShift(laps));
        }

        void Load(Slot slot, float distance) => slot.Job = jobs.Submit(() => new PropContents(props, slot.Chunk), contents =>
        {
            (slot.Contents, slot.IsShown, isStale) = (contents, new bool[contents.Groups.Length], true);
            for (int number = 0; number < contents.Groups.Length; number++)
                slot.Extent = number == 0 ? contents.Groups[0].Extent : slot.Extent.With(contents.Groups[number].Extent);
            Loaded?.Invoke(contents);
        }, distance / warp.Grid.ChunkCells);

        void Unload(Slot slot)
        {
            slot.Job.Cancel();
            slot.Boxes.Clear();
            if (slot.Contents != null)
                Unloaded?.Invoke(slot.Contents);
            (slot.Job, slot.Contents) = (null, null);
        }
    }
}
