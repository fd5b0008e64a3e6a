using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace CurvedWorld.Unity
{
    /// <summary>A chunk's or a far node's mesh, and a renderer for each of its copies round a loop.</summary>
    sealed class PieceView : IDisposable
    {
        readonly Zone zone;
        readonly Piece piece;
        readonly List<MeshRenderer> copies = new List<MeshRenderer>();
        Material[] materials;
        ChunkLook look;
        Mesh mesh;

        public PieceView(Zone zone, Piece piece, Material[] far) => (this.zone, this.piece, materials) = (zone, piece, far);

        public void Take(MeshData data)
        {
            Objects.Free(mesh);
            if (piece.Square.IsChunk)
                materials = (look ??= new ChunkLook(zone, zone.Record.ChunkAt(piece.Square.Index), data)).MaterialsFor(data);
            mesh = look != null && zone.Record.IsMesh
                ? look.Upload(data) : data.ToMesh(VertexAttribute.Position, VertexAttribute.Normal, VertexAttribute.TexCoord0);
            mesh.UploadMeshData(true);
            copies.ForEach(Dress);
        }

        /// <summary>What the PVS culls still casts its shadow.</summary>
        public void Show(bool isCulled)
        {
            int count = piece.IsShown ? piece.Offsets.Length : 0;
            while (copies.Count < count)
                copies.Add(NewCopy());
            for (int i = 0; i < copies.Count; i++)
            {
                if (!(copies[i].enabled = i < count))
                    continue;
                copies[i].transform.localPosition = piece.Offsets[i].ToUnity();
                copies[i].bounds = piece.Bounds[i].ToUnity();
                copies[i].shadowCastingMode = isCulled ? ShadowCastingMode.ShadowsOnly : ShadowCastingMode.On;
            }
        }

        public void Dispose()
        {
            foreach (MeshRenderer copy in copies)
                if (copy)
                {
                    copy.enabled = false;
                    Objects.Free(copy.gameObject);
                }
            Objects.Free(mesh);
            look?.Dispose();
        }

        MeshRenderer NewCopy()
        {
            GameObject made = Objects.Child(zone.Root, piece.Square.ToString());
            made.AddComponent<MeshFilter>();
            var copy = made.AddComponent<MeshRenderer>();
            // Unity's own occlusion and probes know only the flat level.
            (copy.allowOcclusionWhenDynamic, copy.lightProbeUsage) = (false, LightProbeUsage.Off);
            Dress(copy);
            return copy;
        }

        void Dress(MeshRenderer copy) => (copy.GetComponent<MeshFilter>().sharedMesh, copy.sharedMaterials) = (mesh, materials);
    }
}
