// A prop's vertices and surface.
#ifndef CURVED_PROP_SURFACE_INCLUDED
#define CURVED_PROP_SURFACE_INCLUDED

#include "Warp.hlsl"
#include "Light.hlsl"

CBUFFER_START(UnityPerMaterial)
    float4 _BaseColor, _EmissionColor, _EmissionAdded, _MetallicChannel, _RoughnessChannel;
    // Each map's U and V weigh (u, v) of the first UV map and of the second.
    float4 _BaseMap_U, _BaseMap_V, _BaseMap_ST;
    float4 _BumpMap_U, _BumpMap_V, _BumpMap_ST;
    float4 _MetallicMap_U, _MetallicMap_V, _MetallicMap_ST;
    float4 _RoughnessMap_U, _RoughnessMap_V, _RoughnessMap_ST;
    float4 _EmissionMap_U, _EmissionMap_V, _EmissionMap_ST;
    float4 _Anchor, _LightRect, _Turn, _GroundError;
    float4 _Probe0, _Probe1, _Probe2, _Probe3, _Probe4, _Probe5;
    float _Follow, _OwnAnchors, _VertexColours, _LitBy, _HasShadowTile, _HasBumpMap, _Unlit;
    float _Metallic, _Roughness, _Specular, _BumpScale, _Cutoff;
CBUFFER_END

Texture2D<float4> _BaseMap;
Texture2D<float4> _BumpMap;
Texture2D<float4> _MetallicMap;
Texture2D<float4> _RoughnessMap;
Texture2D<float4> _EmissionMap;
Texture2D<float4> _LightTile;
Texture2D<float4> _ShadowTile;
SamplerState sampler_BaseMap, sampler_BumpMap, sampler_MetallicMap, sampler_RoughnessMap, sampler_EmissionMap;
SamplerState sampler_LightTile, sampler_ShadowTile;

#define PLACE(map, uvs) (float2(dot(map##_U, uvs), dot(map##_V, uvs)) * map##_ST.xy + map##_ST.zw)
#define MAPPED(map, uvs) map.Sample(sampler##map, PLACE(map, uvs))

static const int LitByProbes = 1, LitByTile = 2;

struct CurvedVertex
{
    float3 position : TEXCOORD0;
    float3 normal : TEXCOORD1;
    float3 logicNormal : TEXCOORD2;
    float3 lightOrPlace : TEXCOORD3;
    float4 uvs : TEXCOORD4;
    float4 colour : TEXCOORD5;
};

// The light along one axis of a probe, from its two faces.
float3 PropProbed(float along, float4 ahead, float4 behind)
{
    return along * (ahead.rgb * (along + 1) + behind.rgb * (along - 1)) / 2;
}

// Undoes the turn of an object that has been put where it is drawn.
float3 PropUnturned(float3 normal)
{
    return normal + 2 * cross(_Turn.xyz, cross(_Turn.xyz, normal) - _Turn.w * normal);
}

// The normal under a normal map. Tangents from derivatives are those of the surface as drawn, mirrored or bent.
float3 PropBumped(float3 position, float3 normal, float2 at, float side)
{
    float2 tilt = _BumpMap.Sample(sampler_BumpMap, at).xy * 2 - 1;
    float3 across = cross(ddy(position), normal), down = cross(normal, ddx(position));
    side *= sign(dot(ddx(position), across));
    float3 u = across * ddx(at.x) + down * ddy(at.x), v = across * ddx(at.y) + down * ddy(at.y);
    float3 aside = tilt.x * u * rsqrt(max(dot(u, u), 1e-30)) + tilt.y * v * rsqrt(max(dot(v, v), 1e-30));
    return normalize(aside * side * _BumpScale + normal * sqrt(max(1 - dot(tilt, tilt), 1e-4)));
}

CurvedSurface CurvedSurfaceAt(CurvedVertex vertex, float range, bool isFront)
{
    CurvedSurface surface = (CurvedSurface)0;
    float4 colour = _BaseColor * vertex.colour * MAPPED(_BaseMap, vertex.uvs);
    surface.albedo = colour.rgb;
    surface.alpha = colour.a;
    surface.metallic = _Metallic * dot(MAPPED(_MetallicMap, vertex.uvs), _MetallicChannel);
    surface.roughness = _Roughness * dot(MAPPED(_RoughnessMap, vertex.uvs), _RoughnessChannel);
    surface.emission = _EmissionColor.rgb * MAPPED(_EmissionMap, vertex.uvs).rgb + _EmissionAdded.rgb;
    surface.specular = _Specular;
    surface.occlusion = 1;

    float side = isFront ? 1 : -1;
    surface.normal = normalize(vertex.normal) * side;
    if (_HasBumpMap > 0.5)
        surface.normal = PropBumped(vertex.position, surface.normal, PLACE(_BumpMap, vertex.uvs), side);
    surface.facing = CurvedFacing(normalize(vertex.logicNormal) * side, surface.normal);

    surface.baked = max(vertex.lightOrPlace, 0);
    surface.seen = -1;
    [branch] if ((int)_LitBy == LitByTile)
    {
        surface.baked = CurvedFromRgbm(_LightTile.SampleLevel(sampler_LightTile, vertex.lightOrPlace.xy, 0));
        if (_HasShadowTile > 0.5)
            surface.seen = _ShadowTile.SampleLevel(sampler_ShadowTile, vertex.lightOrPlace.xy, 0).r;
    }
    else if ((int)_LitBy != LitByProbes)
        surface.baked = CurvedGuessedLight(surface.facing);
    if (_Unlit > 0.5)
    {
        surface.emission += surface.albedo;
        surface.albedo = float3(0, 0, 0);
        surface.metallic = surface.specular = 0;
    }
    return surface;
}

#endif
