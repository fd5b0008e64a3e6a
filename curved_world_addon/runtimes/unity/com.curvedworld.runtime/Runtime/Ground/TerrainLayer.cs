using UnityEngine;

namespace CurvedWorld.Unity
{
    /// <summary>Draws the chunks and the far field that the stream has chosen, as renderers that the SRP Batcher takes.</summary>
    sealed class TerrainLayer : ZoneLayer
    {
        public const string ShaderName = "Curved World/Ground";

        readonly TerrainStream terrain;
        readonly Material[] far;
        bool isCulling;

        public TerrainLayer(Zone zone) : base(zone)
        {
            (terrain, far) = (zone.Stream.Terrain, new[] { zone.Palette.NewMaterial(ShaderName) });
            terrain.Loaded += Load;
            terrain.Changed += Show;
            terrain.Removed += Remove;
        }

        // A mirror, or the Scene view, sees what the level's camera cannot.
        public override void Draw(Camera camera)
        {
            if (isCulling == Zone.IsCulling)
                return;
            isCulling = Zone.IsCulling;
            for (int i = 0; i < terrain.Pieces.Count; i++)
                if (terrain.Pieces[i].IsCulled)
                    Show(terrain.Pieces[i]);
        }

        public override void Dispose()
        {
            foreach (Piece piece in terrain.Pieces)
                Remove(piece);
            Objects.Free(far[0]);
        }

        void Load(Piece piece, MeshData mesh)
        {
            if (mesh == null)
                Remove(piece);
            else
                ((PieceView)(piece.Tag ??= new PieceView(Zone, piece, far))).Take(mesh);
            Show(piece);
        }

        void Show(Piece piece) => (piece.Tag as PieceView)?.Show(isCulling && piece.IsCulled);

        static void Remove(Piece piece)
        {
            (piece.Tag as PieceView)?.Dispose();
            piece.Tag = null;
        }
    }
}
