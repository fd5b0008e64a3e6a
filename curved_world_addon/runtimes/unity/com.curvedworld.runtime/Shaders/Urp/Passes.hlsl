// Every pass of a warped shader. The includer defines Attributes, CurvedVertex, CurvedVertexAt and CurvedSurfaceAt, so
// that no pass can draw a vertex anywhere else.
#include "Shading.hlsl"

struct Varyings
{
    CurvedVertex vertex;
    float4 pixel : SV_POSITION;
    UNITY_VERTEX_OUTPUT_STEREO
};

#ifdef CURVED_SHADOW_PASS
// URP sets these for each light.
float3 _LightDirection;
float3 _LightPosition;

float4 CurvedToClip(float3 position, float3 normal)
{
#ifdef _CASTING_PUNCTUAL_LIGHT_SHADOW
    float4 projected = TransformWorldToHClip(ApplyShadowBias(position, normal, normalize(_LightPosition - position)));
#else
    float4 projected = TransformWorldToHClip(ApplyShadowBias(position, normal, _LightDirection));
    // What lies before a sun's near plane is laid on it. Under a lamp's perspective, that would tilt the triangle.
#if UNITY_REVERSED_Z
    projected.z = min(projected.z, UNITY_NEAR_CLIP_VALUE);
#else
    projected.z = max(projected.z, UNITY_NEAR_CLIP_VALUE);
#endif
#endif
    return projected;
}
#else
float4 CurvedToClip(float3 position, float3 normal)
{
    return TransformWorldToHClip(position);
}
#endif

Varyings Vertex(Attributes input)
{
    Varyings output = (Varyings)0;
    UNITY_SETUP_INSTANCE_ID(input);
    UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(output);
    output.vertex = CurvedVertexAt(input);
    output.pixel = CurvedToClip(output.vertex.position, output.vertex.normal);
    return output;
}

CurvedSurface CurvedCutOut(Varyings input, bool isFront)
{
    UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(input);
    CurvedSurface surface = CurvedSurfaceAt(input.vertex, distance(GetCameraPositionWS(), input.vertex.position), isFront);
#ifdef _ALPHATEST_ON
    clip(surface.alpha - _Cutoff);
#endif
    return surface;
}

half4 Forward(Varyings input, FRONT_FACE_TYPE face : FRONT_FACE_SEMANTIC) : SV_Target
{
    CurvedSurface surface = CurvedCutOut(input, IS_FRONT_VFACE(face, true, false));
    float3 colour = CurvedShade(surface, input.vertex.position, input.pixel);
    float depth = max(-TransformWorldToView(input.vertex.position).z - _ProjectionParams.y, 0);
    // MixFog has a form for halves and one for floats, so both arguments must be of one kind.
    return half4(MixFog(colour, (float)ComputeFogFactorZ0ToFar(depth)), surface.alpha);
}

// Shadows too.
half4 Depth(Varyings input) : SV_Target
{
#ifdef _ALPHATEST_ON
    CurvedCutOut(input, true);
#endif
    return input.pixel.zzzz;
}

half4 DepthNormals(Varyings input, FRONT_FACE_TYPE face : FRONT_FACE_SEMANTIC) : SV_Target
{
#ifdef _ALPHATEST_ON
    CurvedCutOut(input, true);
#endif
    float3 normal = normalize(input.vertex.normal) * IS_FRONT_VFACE(face, 1.0, -1.0);
#ifdef _GBUFFER_NORMALS_OCT
    normal = PackFloat2To888(saturate(PackNormalOctQuadEncode(normal) * 0.5 + 0.5));
#endif
    return half4(normal, 0);
}
