namespace CurvedWorld
{
    /// <summary>
    /// A zone's fog masks. Each has a value for each cell, row by row from the south-west, as a Unity texture does.
    /// </summary>
    public sealed class FogFile
    {
        /// <summary>At the start: hidden 0, explored 1 or visible 2; and the alpha of those states.</summary>
        public readonly byte[] States, Alpha;
        /// <summary>1 for an obstacle, and else 0.</summary>
        public readonly byte[] Walls;
        /// <summary>The logic height of the top ground, or NaN where there is none.</summary>
        public readonly float[] Heights;

        FogFile(Container file, int cells)
        {
            (States, Alpha) = (file.ReadArray<byte>("STAT", 0, cells), file.ReadArray<byte>("ALPH", 0, cells));
            (Walls, Heights) = (file.ReadArray<byte>("WALL", 0, cells), file.ReadArray<float>("HGHT", 0, cells));
            for (int cell = 0; cell < cells; cell++)
                if (States[cell] > 2 || Walls[cell] > 1 || float.IsInfinity(Heights[cell]))
                    throw file.Damaged("a cell has a state, a wall or a height that cannot be");
        }

        /// <summary>For a zone that has fog. The arrays are the caller's to change.</summary>
        public static FogFile Read(IFileSource source, ZoneRecord zone) =>
            new FogFile(Container.Open(source, zone.Fog.File, "CWFG"), zone.Fog.Cells.X * zone.Fog.Cells.Y);
    }
}
