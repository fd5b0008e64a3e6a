using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>
    /// The window's chunks at their LODs, and the far field round them. A node and what replaces it swap in one update,
    /// so there is no hole and no overlap. A LOD is asked for early, and read at once if the eye gets there first.
    /// </summary>
    public sealed class TerrainStream
    {
        const double BoundsMilliseconds = 0.6;
        static readonly Vector3[] Unmoved = { Vector3.Zero };

        /// <summary>The window's chunks, with events as they come and go.</summary>
        public readonly ChunkWindow Chunks;

        readonly ZoneStream zone;
        readonly FarFile far;
        readonly Dictionary<Square, Piece> bySquare = new Dictionary<Square, Piece>();
        readonly List<Piece> pieces = new List<Piece>();
        readonly HashSet<Square> changing = new HashSet<Square>(); // wanted and not shown, or the reverse
        int boundedRevision, nextToBound, missingChunks;
        bool repeats, usesPatches, maySwap, areLodsStale;
        Vector3 lodEye;

        internal TerrainStream(ZoneStream zone)
        {
            (this.zone, Chunks) = (zone, new ChunkWindow(zone.Grid));
            far = zone.Record.Far == null ? null : new FarFile(zone.World.Source, zone.Record);
            zone.Pvs.Changed += Cull;
        }

        /// <summary>
        /// A piece has a mesh, in place of any that it had. Upload it now, since it is disposed of afterwards. It is null
        /// where a chunk has become the GPU terrain's.
        /// </summary>
        public event Action<Piece, MeshData> Loaded;

        /// <summary>A piece was shown, culled, moved or bounded. It may have no mesh.</summary>
        public event Action<Piece> Changed;

        /// <summary>A piece is gone. Hide it in this frame. It may never have had a mesh.</summary>
        public event Action<Piece> Removed;

        /// <summary>What is drawn or on its way.</summary>
        public IReadOnlyList<Piece> Pieces => pieces;

        /// <summary>Goes up when other pieces are shown, or they are moved.</summary>
        public int Revision { get; private set; }

        /// <summary>A chunk's piece if its square is its to draw in this frame, and not the far field's. Otherwise null.</summary>
        public Piece Shown(Int2 index) => bySquare.TryGetValue(new Square(index), out Piece piece) && piece.IsShown ? piece : null;

        /// <summary>Whether the whole window is shown, at LODs that a warped eye allows.</summary>
        internal bool IsSettled(Vector3 eye)
        {
            for (int at = 0; eye != lodEye && at < pieces.Count; at++)
                if (pieces[at].IsShown && pieces[at].Level > Lods.Allowed(zone.Record.Lods, pieces[at].WarpedBounds.DistanceTo(eye)))
                    return false;
            return missingChunks == 0;
        }

        internal void Update()
        {
            if (usesPatches != zone.UsesPatches)
                ChangeMode();
            bool hasMoved = Chunks.MoveTo(zone.Window);
            if (hasMoved)
                Choose();
            if (hasMoved || repeats != zone.Warp.Repeats)
                PlaceAll();
            if (boundedRevision != zone.Warp.Revision)
                BoundSome();
            if (maySwap)
                Swap();
            if (areLodsStale || lodEye != zone.Eye)
                ChooseLods();
        }

        void ChangeMode()
        {
            (usesPatches, areLodsStale) = (zone.UsesPatches, true);
            Revision++;
            foreach (Piece piece in pieces.Where(piece => piece.Square.IsChunk))
            {
                piece.Job?.Cancel();
                (piece.Level, piece.AskedLevel, piece.Tree) = (-1, -1, null);
            }
        }

        void Choose()
        {
            var wanted = new HashSet<Square>(Chunks.Held.Keys.Where(index => zone.Record.ChunkAt(index) != null).Select(index => new Square(index)));
            if (far != null)
                wanted.UnionWith(FarCut.Round(zone.Grid, far.RootDepth, zone.Window).Where(node => far.Find(node.Depth, node.Index) >= 0));
            foreach (Square square in wanted)
                if (!bySquare.ContainsKey(square))
                    pieces.Add(bySquare[square] = Make(square));
            changing.Clear();
            foreach (Piece piece in pieces)
                if ((piece.IsWanted = wanted.Contains(piece.Square)) != piece.IsShown)
                    changing.Add(piece.Square);
            RemoveUnused();
            maySwap = areLodsStale = true;
        }

        Piece Make(Square square)
        {
            if (square.IsChunk)
                return new Piece(square, zone.Record.ChunkAt(square.Index).LogicBounds, zone.Record.ChunkAt(square.Index).WarpedBounds);
            Vector3 middle = square.Middle(zone.Grid); // until it is read
            return new Piece(square, new Box(middle, middle), far.Nodes[far.Find(square.Depth, square.Index)].WarpedBounds);
        }

        void RemoveUnused()
        {
            Piece[] unused = pieces.Where(IsUnused).ToArray();
            pieces.RemoveAll(IsUnused);
            foreach (Piece piece in unused)
            {
                piece.Job?.Cancel();
                bySquare.Remove(piece.Square);
                Removed?.Invoke(piece);
            }

            static bool IsUnused(Piece piece) => !piece.IsWanted && !piece.IsShown;
        }

        void PlaceAll()
        {
            repeats = zone.Warp.Repeats;
            foreach (Piece piece in pieces)
                if (piece.Place(repeats ? OffsetsOf(piece.Square) : Unmoved))
                {
                    Revision += piece.IsShown ? 1 : 0;
                    Bound(piece);
                }
        }

        Vector3[] OffsetsOf(Square square) => square.IsChunk && Chunks.Held.TryGetValue(square.Index, out Int2[] laps)
            ? Array.ConvertAll(laps, zone.Grid.LapShift)
            : new[] { zone.Grid.ShiftTowards(square.Middle(zone.Grid), zone.Focus) };

        void Bound(Piece piece)
        {
            piece.Bound(zone.Warp);
            areLodsStale = true;
            Changed?.Invoke(piece);
        }

        // In turn, so that none starves under a warp that changes in every frame.
        void BoundSome()
        {
            long started = Stopwatch.GetTimestamp();
            bool hasTime = true;
            for (int count = 0, first = nextToBound; count < pieces.Count; count++)
            {
                int at = (first + count) % pieces.Count;
                if (pieces[at].Revision == zone.Warp.Revision)
                    continue;
                if (hasTime)
                {
                    Bound(pieces[at]);
                    nextToBound = at + 1;
                    hasTime = zone.World.IsLoadingNow || zone.Warp.IsBaked || Jobs.MillisecondsSince(started) < BoundsMilliseconds;
                }
                else if (pieces[at].Unbound())
                    Changed?.Invoke(pieces[at]);
            }
            if (hasTime)
                boundedRevision = zone.Warp.Revision;
        }

        // Two squares are apart or one holds the other, so those that must swap together share their largest.
        void Swap()
        {
            maySwap = false;
            foreach (var group in changing.Select(square => bySquare[square]).GroupBy(LargestChanging).ToArray())
                if (group.All(piece => piece.IsLoaded || !piece.IsWanted))
                    foreach (Piece piece in group)
                    {
                        changing.Remove(piece.Square);
                        (piece.IsShown, piece.IsCulled, areLodsStale) = (piece.IsWanted, IsHidden(piece.Square), true);
                        Revision++;
                        if (piece.IsShown)
                            Changed?.Invoke(piece);
                    }
            RemoveUnused();
            missingChunks = changing.Count(square => square.IsChunk && bySquare[square].IsWanted);
        }

        Square LargestChanging(Piece piece)
        {
            Square largest = piece.Square;
            for (Square outer = largest.Parent; far != null && outer.Depth <= far.RootDepth; outer = outer.Parent)
                if (changing.Contains(outer))
                    largest = outer;
            return largest;
        }

        void ChooseLods()
        {
            (areLodsStale, lodEye) = (false, zone.Eye);
            LodRecord[] lods = zone.Record.Lods;
            foreach (Piece piece in pieces)
            {
                float distance = piece.WarpedBounds.DistanceTo(lodEye);
                int level = piece.Square.IsChunk && !usesPatches ? Lods.Choose(lods, distance, piece.AskedLevel) : 0;
                if (piece.IsShown && (!piece.IsLoaded || piece.Level > level && piece.Level > Lods.Allowed(lods, distance)))
                {
                    piece.Job?.Cancel();
                    piece.AskedLevel = level;
                    Take(piece, level, Read(piece.Square, level, usesPatches));
                }
                else if (level != piece.AskedLevel)
                    Ask(piece, level, distance);
            }
        }

        void Ask(Piece piece, int level, float distance)
        {
            piece.Job?.Cancel();
            piece.AskedLevel = level;
            bool asTree = usesPatches;
            if (level != piece.Level)
                piece.Job = zone.World.Jobs.Submit(() => Read(piece.Square, level, asTree), read => Take(piece, level, read), distance);
        }

        // On any thread.
        (MeshData Mesh, Quadtree Tree, Box Bounds) Read(Square square, int level, bool asTree)
        {
            if (!square.IsChunk)
            {
                MeshData mesh = far.ReadMesh(far.Find(square.Depth, square.Index));
                return (mesh, null, mesh.Bounds);
            }
            ChunkFile file = zone.OpenChunk(square.Index);
            return asTree ? (null, new Quadtree(file, zone.Record, zone.World.Source), default) : (file.ReadLod(level), null, default);
        }

        void Take(Piece piece, int level, (MeshData Mesh, Quadtree Tree, Box Bounds) read)
        {
            (piece.Level, piece.Tree, piece.Job) = (read.Tree == null ? level : -1, read.Tree, null);
            maySwap |= !piece.IsShown;
            if (!piece.Square.IsChunk)
            {
                piece.LogicBounds = read.Bounds;
                piece.Bound(zone.Warp);
            }
            using (read.Mesh)
                Loaded?.Invoke(piece, read.Mesh);
        }

        bool IsHidden(Square square) => square.IsChunk ? zone.Pvs.HidesChunk(square.Index) : zone.Pvs.HidesFar(square.Depth, square.Index);

        void Cull()
        {
            foreach (Piece piece in pieces)
                if (piece.IsShown && piece.IsCulled != IsHidden(piece.Square))
                {
                    piece.IsCulled = !piece.IsCulled;
                    Changed?.Invoke(piece);
                }
        }
    }
}
