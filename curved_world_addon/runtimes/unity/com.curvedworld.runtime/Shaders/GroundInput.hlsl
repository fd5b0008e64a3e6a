// The numbers of a ground material. With CURVED_PATCHES, one material draws every chunk.
#ifndef CURVED_GROUND_INPUT_INCLUDED
#define CURVED_GROUND_INPUT_INCLUDED

CBUFFER_START(UnityPerMaterial)
    float4 _CellsU, _CellsV, _GridCells, _PlainColour;
    float4 _BaseColor, _BaseU, _BaseV;
    float4 _FarMap_TexelSize, _PaintTile_TexelSize;
#ifdef CURVED_PATCHES
    float4 _PatchOrigin, _PatchEast, _PatchNorth;
    float _PatchCloses;
#else
    float4 _ChunkRect, _ChunkLayers, _LightTile_TexelSize, _AlbedoTile_TexelSize;
    float _TilesPresent, _IsMesh;
#endif
    float _ChunkCells, _DetailDistance, _HasBase;
CBUFFER_END

#endif
