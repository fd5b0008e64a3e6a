using System;
using System.Numerics;

namespace CurvedWorld
{
    /// <summary>Finds the height of the ground as it is drawn: flat triangles between warped corners.</summary>
    sealed class DrawnGround
    {
        const int KeptLods = 64, BinCells = 4;

        readonly ZoneStream zone;
        readonly Recent<(Int2 Index, int Level), Faces> lods;

        public DrawnGround(ZoneStream zone)
        {
            this.zone = zone;
            lods = new Recent<(Int2 Index, int Level), Faces>(
                zone.World.Jobs, KeptLods, key => new Faces(zone.OpenChunk(key.Index).ReadLod(key.Level), zone.Grid, key.Index, BinCells));
        }

        public float Height(Vector3 logic)
        {
            Grid grid = zone.Grid;
            if (zone.World.Error != null || !grid.Locate(logic, out Int2 cell, out Vector2 place))
                return float.NaN;
            Int2 index = cell.Over(grid.ChunkCells), corner = index * grid.ChunkCells;
            Span<Vector4> triangle = stackalloc Vector4[3];
            Vector3 onMap = grid.ToLogic(corner.X + (double)place.X, logic.Y, corner.Y + (double)place.Y);
            if (zone.Patches.SelectionAt(index) is Selection selection)
            {
                if (!selection.Tree.TriangleAt(place, selection.Tolerance, triangle))
                    return float.NaN;
                foreach (ref Vector4 point in triangle)
                    point = new Vector4(grid.ToLogic(corner.X + (double)point.X, point.Y, corner.Y + (double)point.Z), point.W);
                return Unwarped(triangle, logic - onMap);
            }
            onMap.Y = zone.Height(logic);
            Faces faces = zone.Terrain.Shown(index) is Piece piece && piece.Level >= 0 && !float.IsNaN(onMap.Y) ? lods.Ask((index, piece.Level)) : null;
            if (faces == null || float.IsNaN(faces.FloorAt(onMap, triangle)))
                return onMap.Y;
            return Unwarped(triangle, new Vector3(logic.X - onMap.X, 0, logic.Z - onMap.Z));
        }

        float Unwarped(ReadOnlySpan<Vector4> triangle, Vector3 laps)
        {
            Vector3 flat = default, drawn = default;
            foreach (Vector4 corner in triangle)
            {
                Vector3 point = new Vector3(corner.X, corner.Y, corner.Z) + laps;
                (flat, drawn) = (flat + corner.W * point, drawn + corner.W * zone.Warp.Warp(point));
            }
            return zone.Warp.Unwarp(drawn, flat).Y;
        }
    }
}
