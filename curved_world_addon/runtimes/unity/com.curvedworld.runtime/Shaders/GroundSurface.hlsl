// The ground's surface. Paint from close by fades into the surface tiles, and those into the far map at the window's rim.
#ifndef CURVED_GROUND_SURFACE_INCLUDED
#define CURVED_GROUND_SURFACE_INCLUDED

#include "Warp.hlsl"
#include "Light.hlsl"
#include "Paint.hlsl"
#include "GroundTiles.hlsl"

Texture2D<float4> _FarMap;
Texture2D<float4> _BaseMap;
SamplerState sampler_FarMap, sampler_BaseMap;

struct CurvedVertex
{
    float3 position : TEXCOORD0;
    float3 normal : TEXCOORD1;
    float3 logic : TEXCOORD2;
    float3 logicNormal : TEXCOORD3;
    // What logic normals go through, so that no pixel needs the warp.
    float3 turnX : TEXCOORD4;
    float3 turnY : TEXCOORD5;
    float3 turnZ : TEXCOORD6;
    // Of a mesh terrain.
    float2 atlas : TEXCOORD7;
    float4 weights : TEXCOORD8;
    float3 colour : TEXCOORD9;
};

// `warped` is the logic point, or its copy round a loop.
CurvedVertex GroundVertex(float3 logic, float3 logicNormal, float3 warped)
{
    CurvedVertex vertex = (CurvedVertex)0;
    float3x3 slopes;
    vertex.position = CurvedSlopes(warped, slopes);
    float3x3 turn = CurvedCofactors(slopes);
    vertex.normal = normalize(mul(logicNormal, turn));
    vertex.logic = logic;
    vertex.logicNormal = logicNormal;
    vertex.turnX = turn[0];
    vertex.turnY = turn[1];
    vertex.turnZ = turn[2];
    return vertex;
}

float3 GroundFarColour(float2 cells, float2 dx, float2 dy, float3 normal)
{
    float2 size = _GridCells.xy, uv = cells / size;
    float2 edge = min(max(0.5 * _FarMap_TexelSize.xy, (abs(dx) + abs(dy)) / size), 0.5);
    float4 mapped = _FarMap.SampleGrad(sampler_FarMap, lerp(clamp(uv, edge, 1 - edge), uv, _GridCells.zw), dx / size, dy / size);
    float3 plain = lerp(float3(0.2, 0.18, 0.16), _PlainColour.rgb, smoothstep(0.7, 0.85, normal.y));
    return lerp(plain, mapped.rgb, mapped.a);
}

// The logic normal under a normal map, whose tangents are the logic axes laid on the ground.
float3 GroundTilted(float3 normal, float2 tilt)
{
    float3 east = normalize(float3(normal.y + 1e-4, -normal.x, 0));
    return normalize(east * tilt.x + cross(east, normal) * tilt.y + normal * sqrt(saturate(1 - dot(tilt, tilt))));
}

// Sets `paint` to the look from close by, and returns how much of that shows.
float GroundClose(CurvedVertex vertex, Tile tile, float range, inout Paint paint)
{
    float3 place = float3(vertex.logic.xz, 1);
    float2 across = ddx(place.xy), down = ddy(place.xy);
    bool hasTile = (tile.present & HasAlbedo) != 0;
    float closeness = hasTile ? 1 - smoothstep(0.5 * _DetailDistance, _DetailDistance, range) : 1;
    float4 weights = (tile.present & HasPaint) != 0 ? GroundMask(tile) : float4(1, 1, 1, 1);
    float3 colour = weights.rgb;
#ifndef CURVED_PATCHES
    if (_IsMesh > 0.5)
    {
        weights = (tile.present & HasPaint) != 0 ? weights : vertex.weights;
        colour = vertex.colour;
    }
#endif
    float2 uv = float2(dot(_BaseU.xyz, place), dot(_BaseV.xyz, place));
    paint.colour = _BaseColor.rgb * colour * _BaseMap.Sample(sampler_BaseMap, uv).rgb;
    [branch] if (tile.layers.x >= 0 && closeness > 0)
        paint = PaintLayers(tile.layers, weights, place.xy, across, down);
    // A tile shows the material as Cycles has it, so only layers or an image have more to show.
    return tile.layers.x >= 0 || _HasBase > (hasTile ? 1.5 : 0.5) ? closeness : 0;
}

// `range` is the distance from the eye.
CurvedSurface CurvedSurfaceAt(CurvedVertex vertex, float range, bool isFront)
{
    float2 cells = float2(dot(_CellsU, float4(vertex.logic, 1)), dot(_CellsV, float4(vertex.logic, 1)));
    float2 dx = ddx(cells), dy = ddy(cells);
    float4 focus = CurvedFocus();
    float2 away = abs(GroundShortest(cells - focus.xy)) / max(focus.zw, 1e-6);
    float inside = focus.z > 0 ? 1 - smoothstep(0.65, 1.0, max(away.x, away.y)) : 1;
    Tile tile = GroundTile(cells, dx, dy, vertex.atlas);

    float3 normal = normalize(vertex.logicNormal), colour = GroundFarColour(cells, dx, dy, normal);
    [branch] if ((tile.present & HasAlbedo) != 0)
        colour = lerp(colour, TILE(tile, _AlbedoTile).rgb, inside);
    [branch] if ((tile.present & HasNormal) != 0)
        normal = normalize(lerp(normal, TILE(tile, _NormalTile).xzy * 2 - 1, inside));
    Paint close = (Paint)0;
    close.roughness = 1;
    float closeness = inside * GroundClose(vertex, tile, range, close);

    CurvedSurface surface = (CurvedSurface)0;
    surface.albedo = lerp(colour, close.colour, closeness);
    surface.roughness = lerp(1, close.roughness, closeness);
    surface.alpha = surface.occlusion = 1;
    float3x3 turn = float3x3(vertex.turnX, vertex.turnY, vertex.turnZ);
    float3 facing = CurvedFacing(normal, normalize(mul(normal, turn)));
    surface.baked = CurvedGuessedLight(facing);
    [branch] if ((tile.present & HasLight) != 0)
        surface.baked = lerp(surface.baked, CurvedFromRgbm(TILE(tile, _LightTile)), inside);
    [branch] if ((tile.present & HasOcclusion) != 0)
        surface.occlusion = TILE(tile, _OcclusionTile).r;
    surface.seen = CurvedSunSeen(surface.baked, facing, surface.occlusion);
    [branch] if ((tile.present & HasShadow) != 0)
        surface.seen = lerp(surface.seen, TILE(tile, _ShadowTile).r, inside);
    surface.specular = 0.5 * (1 - surface.roughness) * surface.occlusion;

    normal = GroundTilted(normal, close.tilt * closeness);
    surface.normal = normalize(mul(normal, turn));
    surface.facing = CurvedFacing(normal, surface.normal);
    // The bake knew nothing of the normal map, so its sun is shone again.
    if (CurvedLightMode() == CurvedFullBake)
        surface.baked = max(surface.baked + (CurvedSuns(surface.facing, 0, 1) - CurvedSuns(facing, 0, 1)) * surface.seen, 0);
    return surface;
}

#endif
