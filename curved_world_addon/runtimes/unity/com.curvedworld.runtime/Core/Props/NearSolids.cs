using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Chooses the props' flat colliders round some bodies, with ghosts across the seam of a loop.</summary>
    public sealed class NearSolids
    {
        /// <summary>Bodies' positions are rounded to so many metres, so that most steps have nothing to do.</summary>
        const float Stride = 4;

        /// <summary>A tile is wanted so many laps round the loops, or no longer is.</summary>
        public event Action<SolidTile, Int2> Entered, Left;

        readonly PropsFile file;
        readonly Grid grid;
        readonly Jobs jobs;
        readonly Func<Prop, bool> replaced;
        readonly Shared<(int, bool, Matrix4x4), PropShape> shapes = new Shared<(int, bool, Matrix4x4), PropShape>();
        readonly Dictionary<PropChunk, (Job Job, SolidTile[] Tiles)> chunks = new Dictionary<PropChunk, (Job, SolidTile[])>();
        readonly Dictionary<Int2, (PropChunk Chunk, Int2 Laps)[]> round = new Dictionary<Int2, (PropChunk, Int2)[]>();
        readonly HashSet<Int2> spots = new HashSet<Int2>();
        readonly bool isSolid;
        HashSet<(SolidTile, Int2)> held = new HashSet<(SolidTile, Int2)>(), wanted = new HashSet<(SolidTile, Int2)>();
        float reach;

        /// <summary><paramref name="replaced"/> is asked on any thread whether something else collides for a prop.</summary>
        public NearSolids(PropsFile file, Grid grid, Jobs jobs, Func<Prop, bool> replaced)
        {
            (this.file, this.grid, this.jobs, this.replaced) = (file, grid, jobs, replaced);
            isSolid = file.Props.Any(prop => prop.Colliders.Length > 0);
        }

        /// <summary>Wants all within so many metres of these logic points, seen from above. It allocates only after a move.</summary>
        public void Update(IReadOnlyList<Vector3> bodies, float metres)
        {
            spots.Clear();
            for (int body = 0; isSolid && body < bodies.Count; body++)
                if (Numbers.IsFinite(bodies[body]))
                    AddSpots(bodies[body]);
            if (metres + Stride != reach)
                round.Clear();
            reach = metres + Stride;
            bool isSame = spots.Count == round.Count;
            foreach (Int2 spot in spots)
                isSame &= round.ContainsKey(spot);
            if (!isSame)
                Move();
        }

        /// <summary>Near a seam it also adds where the body is about to be moved to, so that the move finds all ready.</summary>
        void AddSpots(Vector3 body)
        {
            void Add(Vector3 point) => spots.Add(Int2.Floor(new Vector2(point.X, point.Z) / Stride));
            Add(body);
            for (int corner = 0; corner < 4 && (grid.WrapsX || grid.WrapsY); corner++)
                Add(body - grid.LapShift(grid.LapsAt(body + new Vector3((corner & 1) * 2 - 1, 0, (corner & 2) - 1) * 2 * Stride)));
        }

        void Move()
        {
            foreach (Int2 spot in round.Keys.Except(spots).ToArray())
                round.Remove(spot);
            foreach (Int2 spot in spots.Except(round.Keys).ToArray())
                round[spot] = ChunksRound(spot).ToArray();
            var needed = new HashSet<PropChunk>(round.Values.SelectMany(near => near).Select(copy => copy.Chunk));
            foreach (PropChunk chunk in chunks.Keys.Except(needed).ToArray())
            {
                chunks[chunk].Job?.Cancel();
                chunks.Remove(chunk);
            }
            foreach (PropChunk chunk in needed.Except(chunks.Keys).ToArray())
                chunks[chunk] = (jobs.Submit(() => SolidTile.Read(file, chunk, grid, replaced, shapes), tiles => Arrive(chunk, tiles), -0.001f), Array.Empty<SolidTile>());
            Choose();
        }

        void Arrive(PropChunk chunk, SolidTile[] tiles)
        {
            chunks[chunk] = (null, tiles);
            Choose();
        }

        /// <summary>Within twice the reach, so that they are read before they are needed.</summary>
        IEnumerable<(PropChunk, Int2)> ChunksRound(Int2 spot)
        {
            int columns = grid.WrapsX ? 1 : 0, rows = grid.WrapsY ? 1 : 0;
            foreach (PropChunk chunk in file.Chunks)
            {
                Int2 nearest = grid.LapsBetween(chunk.LogicBounds.Centre, Middle(spot));
                for (int row = -rows; row <= rows; row++)
                    for (int column = -columns; column <= columns; column++)
                        if (Gap(chunk.LogicBounds, spot, nearest + new Int2(column, row)) <= 2 * reach)
                            yield return (chunk, nearest + new Int2(column, row));
            }
        }

        void Choose()
        {
            wanted.Clear();
            foreach (var (spot, near) in round)
                foreach (var (chunk, laps) in near)
                    foreach (SolidTile tile in chunks[chunk].Tiles)
                        if (Gap(tile.Bounds, spot, laps) <= reach)
                            wanted.Add((tile, laps));
            (held, wanted) = (wanted, held);
            foreach (var (tile, laps) in wanted.Except(held))
                Left?.Invoke(tile, laps);
            foreach (var (tile, laps) in held.Except(wanted))
                Entered?.Invoke(tile, laps);
        }

        float Gap(Box box, Int2 spot, Int2 laps) => box.DistanceTo(Middle(spot) - grid.LapShift(laps) + Vector3.UnitY * box.Min.Y);

        static Vector3 Middle(Int2 spot) => new Vector3(spot.X + 0.5f, 0, spot.Y + 0.5f) * Stride;
    }
}
