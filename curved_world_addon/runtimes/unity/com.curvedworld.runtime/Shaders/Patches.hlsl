// The GPU terrain's vertices. An instance takes its mesh to (column, metres over the ground, row), and the heights come
// from a pool of tiles, one for each chunk.
#ifndef CURVED_PATCHES_INCLUDED
#define CURVED_PATCHES_INCLUDED

#define CURVED_PATCHES
#include "GroundSurface.hlsl"

Texture2DArray<float4> _PatchHeights;
// For each chunk of the map: its tile's column and row in a slice, the slice, and whether it has one.
Texture2D<float4> _PatchTiles;

static const int PatchBare = 1, PatchFlipped = 2;

// Four times a sample's height in steps, plus its flags, as the chunk that holds a cell has it.
int PatchStored(int2 cell, int2 corner)
{
    int2 cells = (int2)_GridCells.xy;
    int2 at = cell + (int2)_GridCells.zw * cells * ((int2)(cell < 0) - (int2)(cell >= cells));
    int side = (int)_ChunkCells;
    int2 chunk = (int2)((uint2)clamp(at, 0, cells - 1) / (uint)side);
    int4 tile = (int4)(_PatchTiles.Load(int3(chunk, 0)) * 255 + 0.5);
    int stored = PatchBare;
    [branch] if (all(at >= 0) && all(at < cells) && tile.w != 0)
    {
        int2 texel = at + corner - chunk * side + tile.xy * (side + 1);
        uint4 bytes = (uint4)(_PatchHeights.Load(int4(texel, tile.z, 0)) * 255 + 0.5);
        stored = asint(bytes.x | (bytes.y << 8) | (bytes.z << 16) | (bytes.w << 24));
    }
    return stored;
}

// A sample's height, and whether it has ground. Every patch that meets there gets the same answer.
float2 PatchSample(int2 at)
{
    int stored = PatchBare;
    [loop] for (int side = 0; side < 4 && (stored & PatchBare) != 0; side++)
    {
        int2 corner = int2(side & 1, side >> 1);
        stored = PatchStored(at - corner, corner);
    }
    return float2((stored >> 2) * _PatchOrigin.w, 1 - (stored & PatchBare));
}

// The rise over one cell: a central difference, or a one-sided one where the ground ends.
float PatchRise(int2 at, int2 along, float height)
{
    float2 before = PatchSample(at - along), after = PatchSample(at + along);
    return ((height - before.x) * before.y + (after.x - height) * after.y) / max(before.y + after.y, 1);
}

// The height, the rise along each axis, and whether there is ground. Vertices lie between samples only where a cell
// sags too much by itself.
float4 PatchGround(float2 place)
{
    int2 cell = (int2)floor(place);
    float2 part = frac(place);
    float last = 0;
    [branch] if (any(part > 0))
    {
        bool isFlipped = (PatchStored(cell, int2(0, 0)) & PatchFlipped) != 0;
        bool runsNorthEast = (((cell.x + cell.y) & 1) == 0) != isFlipped;
        last = runsNorthEast ? min(part.x, part.y) : max(part.x + part.y - 1, 0);
    }
    float4 weights = float4(1 - part.x - part.y + last, part - last, last), sum = float4(0, 0, 0, 0);
    [loop] for (int corner = 0; corner < 4; corner++)
    {
        [branch] if (weights.x > 0)
        {
            int2 at = cell + int2(corner & 1, corner >> 1);
            float2 own = PatchSample(at);
            sum += weights.x * float4(own.x, PatchRise(at, int2(1, 0), own.x), PatchRise(at, int2(0, 1), own.x), own.y);
        }
        weights = weights.yzwx;
    }
    return sum;
}

float3 PatchToLogic(float2 place, float height)
{
    return _PatchOrigin.xyz + place.x * _PatchEast.xyz + place.y * _PatchNorth.xyz + float3(0, height, 0);
}

CurvedVertex PatchVertex(float3 at)
{
    float2 onMap = at.xz - _GridCells.zw * floor((floor(at.xz) + 0.5) / _GridCells.xy) * _GridCells.xy;
    float4 ground = PatchGround(onMap);
    float3 east = _PatchEast.xyz, north = _PatchNorth.xyz;
    float3 normal = normalize(float3(0, 1, 0) - ground.y * east / dot(east, east) - ground.z * north / dot(north, north));
    // Warping both ends of a loop from one point leaves no gap for rounding to open.
    float height = at.y + ground.x;
    CurvedVertex vertex = GroundVertex(PatchToLogic(at.xz, height), normal, PatchToLogic(_PatchCloses > 0.5 ? onMap : at.xz, height));
    // NaN drops the triangle. It is made from a variable, since compilers refuse a constant one.
    if (ground.w < 0.999)
        vertex.position = asfloat(asuint(vertex.position) | 0x7FC00000u);
    return vertex;
}

#endif
