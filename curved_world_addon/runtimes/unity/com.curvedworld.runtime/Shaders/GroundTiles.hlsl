// Where a place on the ground is in its chunk's images.
#ifndef CURVED_GROUND_TILES_INCLUDED
#define CURVED_GROUND_TILES_INCLUDED

#include "GroundInput.hlsl"

static const int HasAlbedo = 1, HasNormal = 2, HasLight = 4, HasShadow = 8, HasOcclusion = 16, HasPaint = 32;

#ifdef CURVED_PATCHES
#define TILE_TEXTURE Texture2DArray<float4>
#define TILE_AT(tile, uv) float3(uv, tile.slice)
// Two texels for each chunk: its slice and which images it has, and its layers.
Texture2D<float4> _TileTable;
#else
#define TILE_TEXTURE Texture2D<float4>
#define TILE_AT(tile, uv) uv
#endif
#define TILE(tile, image) image.SampleGrad(sampler##image, TILE_AT(tile, tile.uv), tile.dx, tile.dy)

TILE_TEXTURE _AlbedoTile;
TILE_TEXTURE _NormalTile;
TILE_TEXTURE _LightTile;
TILE_TEXTURE _ShadowTile;
TILE_TEXTURE _OcclusionTile;
TILE_TEXTURE _PaintTile;
SamplerState sampler_AlbedoTile, sampler_NormalTile, sampler_LightTile, sampler_ShadowTile, sampler_OcclusionTile, sampler_PaintTile;

struct Tile
{
    int present;
    float slice;
    float4 layers;
    // From 0 to 1 between the middles of the paint mask's outer texels.
    float2 share;
    float2 uv, dx, dy;
};

// The shortest way, round any loop.
float2 GroundShortest(float2 cells)
{
    return cells - round(cells / _GridCells.xy) * _GridCells.xy * _GridCells.zw;
}

// Shortens a derivative, to keep to the mipmaps in which neighbours agree.
float2 GroundLimited(float2 derivative, float2 longest)
{
    return derivative / max(length(derivative / longest), 1);
}

// `atlas` is a mesh terrain's place in its tiles. A heightfield's tiles are so many ninths of a whole chunk's.
Tile GroundTile(float2 cells, float2 dx, float2 dy, float2 atlas)
{
    Tile tile = (Tile)0;
#ifdef CURVED_PATCHES
    float2 onMap = cells - floor(cells / _GridCells.xy) * _GridCells.xy * _GridCells.zw;
    float2 index = floor(clamp(onMap, 0, _GridCells.xy - 0.5) / _ChunkCells);
    float2 extent = min(_GridCells.xy - index * _ChunkCells, _ChunkCells), place = onMap - index * _ChunkCells;
    float2 entry = _TileTable.Load(int3(2 * index.x, index.y, 0)).xy;
    tile.slice = entry.x;
    tile.present = (int)entry.y;
    tile.layers = (tile.present & HasPaint) != 0 ? _TileTable.Load(int3(2 * index.x + 1, index.y, 0)) : float4(-1, -1, -1, -1);
    tile.share = place / _ChunkCells;
    float2 parts = ceil(8 * extent / _ChunkCells - 1e-4), whole = float2(9, 9);
#else
    float2 extent = _ChunkRect.zw, place = 0.5 * extent + GroundShortest(cells - _ChunkRect.xy - 0.5 * extent);
    tile.present = (int)_TilesPresent;
    tile.layers = _ChunkLayers;
    tile.share = place / extent;
    float2 parts = ceil(8 * extent / _ChunkCells - 1e-4), whole = parts + 1;
#endif
    float2 scale = parts / whole / extent;
    tile.uv = 0.5 / whole + place * scale;
    tile.dx = GroundLimited(dx * scale, 1 / whole);
    tile.dy = GroundLimited(dy * scale, 1 / whole);
#ifndef CURVED_PATCHES
    float2 across = ddx(atlas), down = ddy(atlas), longest = 4 * min(_LightTile_TexelSize.xy, _AlbedoTile_TexelSize.xy);
    if (_IsMesh > 0.5)
    {
        tile.uv = atlas;
        tile.dx = GroundLimited(across, longest);
        tile.dy = GroundLimited(down, longest);
    }
#endif
    return tile;
}

// Mipmaps would part from the neighbour's on the border.
float4 GroundMask(Tile tile)
{
    float2 uv = (0.5 + tile.share * (_PaintTile_TexelSize.zw - 1)) * _PaintTile_TexelSize.xy;
    return _PaintTile.SampleLevel(sampler_PaintTile, TILE_AT(tile, uv), 0);
}

#endif
