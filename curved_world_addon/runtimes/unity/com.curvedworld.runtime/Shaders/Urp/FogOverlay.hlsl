// Covers the screen with one zone's fog, looked up where each pixel is in logic space.
#include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
#include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/DeclareDepthTexture.hlsl"

CBUFFER_START(UnityPerMaterial)
    float4 _CurvedFogU, _CurvedFogV, _CurvedFogWraps, _CurvedFogChannel, _CurvedFog_TexelSize, _FogColour;
    // The (u, v, height) of the box that belongs to this zone.
    float4 _FogLeast, _FogGreatest;
    // Two logic points, near one of which a pixel is taken to be where the level wraps.
    float4 _FirstGuess, _SecondGuess;
CBUFFER_END

#include "../Colour.hlsl"
#include "../Fog.hlsl"
#include "../Unwarp.hlsl"

struct Attributes
{
    float3 position : POSITION;
    UNITY_VERTEX_INPUT_INSTANCE_ID
};

struct Varyings
{
    float4 pixel : SV_POSITION;
    UNITY_VERTEX_OUTPUT_STEREO
};

Varyings Vertex(Attributes input)
{
    Varyings output = (Varyings)0;
    UNITY_SETUP_INSTANCE_ID(input);
    UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(output);
    output.pixel = float4(input.position.xy, 0.5, 1);
    return output;
}

// The fog over a drawn point, or none if that is not in this zone.
float FogOver(float3 drawn)
{
    float fog = -1;
    [loop] for (int guess = 0; guess < 2 && fog < 0; guess++)
    {
        float3 logic = CurvedUnwarp(drawn, guess == 0 ? _FirstGuess.xyz : _SecondGuess.xyz);
        float3 at = float3(lerp(CurvedFogUv(logic), float2(0.5, 0.5), _CurvedFogWraps.xy), logic.y);
        if (all(at >= _FogLeast.xyz) && all(at <= _FogGreatest.xyz))
            fog = CurvedFog(logic);
    }
    return max(fog, 0);
}

half4 Overlay(Varyings input) : SV_Target
{
    UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(input);
    float2 middle = input.pixel.xy / _ScaledScreenParams.xy, uv = middle;
    float depth = SampleSceneDepth(uv);
    // With antialiasing, a pixel on the skyline may have the sky's depth and some of the ground.
    [unroll] for (int side = 0; side < 4; side++)
    {
        float2 beside = middle + (float2(side & 1, side >> 1) * 2 - 1) / _ScaledScreenParams.xy;
        float other = SampleSceneDepth(beside);
        uv = depth == UNITY_RAW_FAR_CLIP_VALUE ? beside : uv;
        depth = depth == UNITY_RAW_FAR_CLIP_VALUE ? other : depth;
    }
    if (depth == UNITY_RAW_FAR_CLIP_VALUE)
        discard;
#if !UNITY_REVERSED_Z
    depth = lerp(UNITY_NEAR_CLIP_VALUE, 1, depth);
#endif
    float clear = 1 - FogOver(ComputeWorldSpacePosition(uv, depth, UNITY_MATRIX_I_VP)) * _FogColour.a;
    // The fog's alpha is a share of sRGB, and the blend is of linear light.
    return half4(_FogColour.rgb, 1 - CurvedFromSrgb(float3(clear, clear, clear)).x);
}
