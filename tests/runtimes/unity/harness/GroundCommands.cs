using System.Linq;

namespace CurvedWorld.Harness
{
    public static class GroundCommands
    {
        /// <summary>For each chunk, its tiles' bits and the red of one tile as an array holds it; and the fitted sky.</summary>
        public static object Read(string folder, int tile)
        {
            var source = new FolderSource(folder);
            ZoneRecord zone = Manifest.Read(source).Zones[0];
            var tiles = new GroundTiles(source, zone, null, false);
            var reds = zone.Chunks.Select(chunk =>
            {
                using ImageData image = tiles.ReadWhole(chunk, tile);
                int[] Row(int row) => Enumerable.Range(row * image.Width, image.Width).Select(at => (int)image.Pixels[at * image.Channels]).ToArray();
                return Enumerable.Range(0, image.Height).Select(Row).ToArray();
            });
            return new { present = zone.Chunks.Select(tiles.Present), reds, sky = SkyFit.Of(tiles, zone, new ZoneWarp(zone)) };
        }
    }
}
