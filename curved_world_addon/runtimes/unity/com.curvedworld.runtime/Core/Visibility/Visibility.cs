using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>What a zone's PVS hides from the camera. Nothing is hidden unless that is certain, and no look-up allocates.</summary>
    public sealed class Visibility
    {
        const string BeingRead = "The PVS is being read.";
        /// <summary>Metres by which the camera may miss the image of its logic position.</summary>
        const float UnwarpError = 0.02f;

        readonly ZoneStream zone;
        PvsRecords records;
        Job opening;
        Vector3? lastEye;
        Vector3 logicEye;

        internal Visibility(ZoneStream zone) => this.zone = zone;

        /// <summary>The look-ups have new answers. Act at once: the frame may be about to be drawn.</summary>
        public event Action Changed;

        /// <summary>Why nothing is hidden. It is null while the PVS is in use.</summary>
        public string OffBecause { get; private set; } = BeingRead;

        /// <summary>The view cell and the storey of the record in use, or null.</summary>
        public (Int2 Cell, int Storey)? View { get; private set; }

        /// <summary>Finds the record for a camera where it is drawn. Each update does; call it again if the camera moves before it draws.</summary>
        public void Decide(Vector3 eye)
        {
            var before = View;
            OffBecause = WhyUnusable() ?? Find(eye);
            View = OffBecause == null ? records.View : null;
            if (View != before)
                Changed?.Invoke();
        }

        public bool HidesChunk(Int2 index) => Bit(PvsKind.Chunks, zone.Grid.ChunkCells, index) == 1;

        /// <summary>All instances in the props' chunk of an index.</summary>
        public bool HidesProps(Int2 index) => Bit(PvsKind.Props, zone.Grid.ChunkCells, index) == 1;

        public bool HidesFar(int depth, Int2 index) => Bit(PvsKind.Far, zone.Grid.ChunkCells << depth, index) == 1;

        /// <summary>Whether the ground of a quadtree node of <paramref name="side"/> cells is hidden, by its own bit.</summary>
        public bool HidesNode(int side, Int2 square) => Bit(PvsKind.Nodes, side, square) == 1;

        internal int Bit(PvsKind kind, int side, Int2 square) => OffBecause == null ? records.Bit(kind, side, square) : -1;

        string WhyUnusable() =>
            !zone.World.Options.UsePvs ? "The PVS is turned off."
            : zone.Record.Pvs == null ? "The zone has no PVS."
            : !zone.Warp.IsBaked ? "The warp is not the one that was baked."
            : null;

        string Find(Vector3 eye)
        {
            if (records == null)
            {
                opening ??= Open();
                return BeingRead;
            }
            if (eye != lastEye)
            {
                (lastEye, logicEye) = (eye, zone.Warp.Unwarp(eye, zone.Focus));
                if (!(Vector3.Distance(zone.Warp.Warp(logicEye), eye) < UnwarpError))
                    logicEye = new Vector3(float.NaN);
            }
            if (!Numbers.IsFinite(logicEye))
                return "The camera is at no logic position.";
            Vector3 stand = records.Stand(logicEye, zone.World.Player);
            Window needed = records.File.NearWindow is Int2 side ? zone.Grid.WindowRound(stand, side) : new Window(default, zone.Grid.ChunkCounts);
            return records.Find(logicEye, stand) ?? (
                !Draws(needed, 0) || !Draws(needed, 1) ? "The window does not hold all the chunks that the PVS was baked with."
                : !zone.Terrain.IsSettled(eye) ? "The ground is not yet drawn within its tolerances."
                : !zone.Patches.IsSettled(eye) ? "The patches are not within their tolerances."
                : null);
        }

        Job Open() => zone.World.Jobs.Submit(() => new PvsRecords(zone.World.Source, zone.Record, zone.World.Jobs), opened => records = opened);

        bool Draws(Window needed, int axis)
        {
            int count = zone.Grid.ChunkCounts[axis];
            Window drawn = zone.Window;
            if (!zone.Grid.Wraps(axis))
                return drawn.Start[axis] <= Math.Max(needed.Start[axis], 0) && drawn.End[axis] >= Math.Min(needed.End[axis], count);
            return drawn.Size[axis] >= count || Numbers.Modulo(needed.Start[axis] - drawn.Start[axis], count) + needed.Size[axis] <= drawn.Size[axis];
        }
    }
}
