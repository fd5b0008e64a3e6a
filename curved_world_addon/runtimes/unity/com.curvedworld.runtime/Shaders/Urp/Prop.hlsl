// A prop. What differs from one to the next comes from its instance, or else from its material.
#include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
#include "../PropSurface.hlsl"

#ifdef UNITY_INSTANCING_ENABLED
UNITY_INSTANCING_BUFFER_START(CurvedProp)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceAnchor)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceLightRect)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceProbe0)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceProbe1)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceProbe2)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceProbe3)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceProbe4)
    UNITY_DEFINE_INSTANCED_PROP(float4, _InstanceProbe5)
UNITY_INSTANCING_BUFFER_END(CurvedProp)
#define OWN(single, instanced) UNITY_ACCESS_INSTANCED_PROP(CurvedProp, instanced)
#else
#define OWN(single, instanced) single
#endif

struct Attributes
{
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 colour : COLOR;
    float2 uv : TEXCOORD0;
    float2 lightUv : TEXCOORD1;
    float2 secondUv : TEXCOORD2;
    float3 anchor : TEXCOORD3;
    UNITY_VERTEX_INPUT_INSTANCE_ID
};

// A decal slides along the line of sight until it is clear of the ground, so it covers the same pixels.
float3 PropClearOfGround(float3 position, float3 normal)
{
    float range = distance(GetCameraPositionWS(), position), lift = 1.1 * max(_GroundError.x, _GroundError.y * range);
    float3 toEye = GetWorldSpaceNormalizeViewDir(position);
    return position + toEye * lift / max(abs(dot(toEye, normal)), IsPerspectiveProjection() ? 4 * lift / range : 0.1);
}

CurvedVertex CurvedVertexAt(Attributes input)
{
    CurvedVertex vertex = (CurvedVertex)0;
    vertex.position = TransformObjectToWorld(input.position);
    vertex.normal = TransformObjectToWorldNormal(input.normal);
    float3 normal = vertex.logicNormal = PropUnturned(vertex.normal), tangent = normal;
    float3 anchor = TransformObjectToWorld(float3(0, 0, 0)) + OWN(_Anchor, _InstanceAnchor).xyz;
    if (_OwnAnchors > 0.5)
        anchor = TransformObjectToWorld(input.anchor);
    CurvedFollow((int)_Follow, anchor, vertex.position, vertex.normal, tangent);
#ifndef CURVED_SHADOW_PASS
    if (any(_GroundError.xy > 0))
        vertex.position = PropClearOfGround(vertex.position, vertex.normal);
#endif

    vertex.uvs = float4(input.uv, input.secondUv);
    vertex.colour = _VertexColours > 0.5 ? input.colour : float4(1, 1, 1, 1);
    if (_VertexColours > 1.5)
        vertex.colour.rgb = CurvedFromSrgb(vertex.colour.rgb);
    float4 rectangle = OWN(_LightRect, _InstanceLightRect);
    vertex.lightOrPlace.xy = rectangle.xy + rectangle.zw * input.lightUv;
    if ((int)_LitBy == LitByProbes)
        vertex.lightOrPlace = PropProbed(normal.x, OWN(_Probe0, _InstanceProbe0), OWN(_Probe1, _InstanceProbe1))
            + PropProbed(normal.y, OWN(_Probe2, _InstanceProbe2), OWN(_Probe3, _InstanceProbe3))
            + PropProbed(normal.z, OWN(_Probe4, _InstanceProbe4), OWN(_Probe5, _InstanceProbe5));
    return vertex;
}

#include "Passes.hlsl"
