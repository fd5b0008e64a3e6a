// Baked light, for the ground and for props. It needs nothing of Unity's.
//
// Baked light takes the place of the scene's ambient light. The scene's sun adds none to a full bake: the share that
// the baked sun has in it is held back, and given out again under the scene's shadows.
#ifndef CURVED_LIGHT_INCLUDED
#define CURVED_LIGHT_INCLUDED

#include "Colour.hlsl"

// A zone's light and what changes in play, shared by all its materials. Unbound, it reads as a level with no bake.
Texture2D<float4> _CurvedLight;
#define CURVED_STATE(place) _CurvedLight.Load(int3(place, 0, 0))

static const int CurvedUnbaked = 0, CurvedFullBake = 1;

int CurvedLightMode() { return (int)CURVED_STATE(0).x; }
// The usual baked light apart from the suns; the share of the suns that the usual texel has.
float4 CurvedSky() { return CURVED_STATE(1); }
// Towards the scene's sun, in the space that was lit.
float3 CurvedSunAsLit() { return CURVED_STATE(2).xyz; }
// The player, in cells; how many cells from there tiles are certain to be, along each axis.
float4 CurvedFocus() { return CURVED_STATE(3); }

struct CurvedSurface
{
    float3 albedo, emission;
    float alpha, metallic, roughness, specular, occlusion;
    // As drawn, and in the space that was lit.
    float3 normal, facing;
    float3 baked;
    // How much of the first sun is seen, or -1 if no shadow mask says.
    float seen;
};

float3 CurvedFacing(float3 logicNormal, float3 drawnNormal)
{
    return CURVED_STATE(0).y > 0.5 ? logicNormal : drawnNormal;
}

float3 CurvedFromRgbm(float4 texel)
{
    float3 root = texel.rgb * texel.a;
    return 256 * root * root;
}

// The direct light of the baked suns, from `first` up to `end`.
float3 CurvedSuns(float3 facing, int first, int end)
{
    float3 sum = float3(0, 0, 0);
    int last = min(end, (int)CURVED_STATE(0).z);
    [loop] for (int sun = first; sun < last; sun++)
        sum += CURVED_STATE(8 + sun).rgb * max(dot(facing, CURVED_STATE(4 + sun).xyz), 0);
    return sum;
}

// What a lightmap would hold, for a surface that has none.
float3 CurvedGuessedLight(float3 facing)
{
    return CurvedSky().rgb + CurvedSky().a * CurvedSuns(facing, 0, 4);
}

// How much of the first sun is seen, where no shadow mask says.
float CurvedSunSeen(float3 baked, float3 facing, float occlusion)
{
    float3 ones = float3(1, 1, 1);
    float share = dot(baked - CurvedSky().rgb * occlusion, ones) / max(dot(CurvedSuns(facing, 0, 1), ones), 1e-4);
    return CurvedLightMode() == CurvedFullBake ? saturate(share) : 1;
}

// All the diffuse light of a baked surface, under a scene's sun of some colour, of which `unshadowed` gets there.
float3 CurvedBakedLight(CurvedSurface surface, float3 sceneSun, float unshadowed, out float seen)
{
    seen = surface.seen < 0 ? CurvedSunSeen(surface.baked, surface.facing, surface.occlusion) : surface.seen;
    float3 sun = CurvedSuns(surface.facing, 0, 1) * seen, rest = surface.baked;
    if (CurvedLightMode() == CurvedFullBake)
    {
        sun = min(sun, rest);
        rest -= sun;
    }
    else if (any(sceneSun > 0))
        sun = sceneSun * max(dot(surface.facing, CurvedSunAsLit()), 0) * seen;
    else
        rest += CurvedSuns(surface.facing, 1, 4);
    return rest + sun * unshadowed;
}

#endif
