// The fog of war, by logic position. The includer declares _CurvedFogU, _CurvedFogV, _CurvedFogWraps, _CurvedFogChannel
// and _CurvedFog_TexelSize, as float4, among its material's numbers.
#ifndef CURVED_FOG_INCLUDED
#define CURVED_FOG_INCLUDED

Texture2D<float4> _CurvedFog;
SamplerState sampler_CurvedFog;

float2 CurvedFogUv(float3 logic)
{
    return float2(dot(_CurvedFogU, float4(logic, 1)), dot(_CurvedFogV, float4(logic, 1)));
}

// 1 where hidden, 120 / 255 where explored, and 0 where visible.
float CurvedFog(float3 logic)
{
    float2 uv = CurvedFogUv(logic), edge = 0.5 * _CurvedFog_TexelSize.xy;
    uv = lerp(clamp(uv, edge, 1 - edge), frac(uv), _CurvedFogWraps.xy);
    return dot(_CurvedFog.SampleLevel(sampler_CurvedFog, uv, 0), _CurvedFogChannel);
}

#endif
