using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>The ground of one chunk as it collides, in logic space, cut into tiles. It never changes.</summary>
    sealed class Solid
    {
        readonly Grid tiles;
        readonly Int2 corner;
        readonly Samples samples;
        readonly Faces faces;

        /// <summary><paramref name="tiles"/> is the zone's grid with tiles for chunks.</summary>
        public Solid(ZoneStream zone, Int2 index, Grid tiles)
        {
            (this.tiles, corner) = (tiles, index * zone.Grid.ChunkCells);
            if (zone.Record.IsMesh)
                faces = new Faces(zone.OpenChunk(index).ReadLod(0), zone.Grid, index, tiles.ChunkCells);
            else
                samples = zone.OpenChunk(index).ReadSamples();
        }

        /// <summary>At a place in the chunk, for a point at some height.</summary>
        public float Height(Vector2 place, float from) =>
            samples?.HeightAt(place) ?? faces.FloorAt(tiles.ToLogic(corner.X + (double)place.X, from, corner.Y + (double)place.Y), stackalloc Vector4[3]);

        /// <summary>A tile's triangles, clockwise seen from outside.</summary>
        public (Vector3[] Vertices, int[] Indices) Cut(Int2 tile)
        {
            if (samples != null)
                return Lattice(tile * tiles.ChunkCells - corner, tiles.Extent(tile));
            int[] used = faces.In(tile).Distinct().OrderBy(vertex => vertex).ToArray();
            return (Array.ConvertAll(used, vertex => faces.Positions[vertex]), faces.In(tile).Select(vertex => Array.BinarySearch(used, vertex)).ToArray());
        }

        (Vector3[], int[]) Lattice(Int2 first, Int2 size)
        {
            int up = size.X + 1;
            var vertices = new Vector3[up * (size.Y + 1)];
            var indices = new List<int>(6 * size.X * size.Y);
            for (int at = 0; at < vertices.Length; at++)
            {
                int column = first.X + at % up, row = first.Y + at / up;
                vertices[at] = tiles.ToLogic(corner.X + column, samples.Steps[row * (samples.Cells.X + 1) + column] * samples.HeightStep, corner.Y + row);
                if (at % up < size.X && at / up < size.Y && !samples.IsHole(column, row))
                    PatchMeshes.AddSquare(indices, at, up, samples.IsRising(column, row));
            }
            return (vertices, indices.ToArray());
        }
    }
}
