// The warp for a game's own shaders, and for Shader Graph's Custom Function nodes. Logic space is world space.
// In a hand-written shader, include URP's Core.hlsl first.
#ifndef CURVED_WORLD_INCLUDED
#define CURVED_WORLD_INCLUDED

#include "Unwarp.hlsl"

// As CurvedFollow, in object space and anchored at the object's origin.
void CurvedFollowObject(int follow, inout float3 position, inout float3 normal, inout float3 tangent)
{
    float3 logic = TransformObjectToWorld(position), drawn = logic;
    normal = TransformObjectToWorldNormal(normal);
    tangent = TransformObjectToWorldDir(tangent);
    CurvedFollow(follow, TransformObjectToWorld(float3(0, 0, 0)), drawn, normal, tangent);
    position += mul((float3x3)GetWorldToObjectMatrix(), drawn - logic);
    normal = TransformWorldToObjectNormal(normal);
    tangent = TransformWorldToObjectDir(tangent);
}

// The first line of a vertex shader, in every pass: it bends a vertex, in object space.
void CurvedBend(inout float3 position, inout float3 normal, inout float3 tangent)
{
    CurvedFollowObject(0, position, normal, tangent);
}

// Shader Graph adds its precision to a function's name. The warp is worked out in floats under either.
#define CURVED_VERTEX_NODE(name, vector3, call) \
    void name(float3 position, float3 normal, float3 tangent, out vector3 Position, out vector3 Normal, out vector3 Tangent) \
    { \
        call; \
        Position = position; \
        Normal = normal; \
        Tangent = tangent; \
    }

CURVED_VERTEX_NODE(CurvedBendObject_float, float3, CurvedBend(position, normal, tangent))
CURVED_VERTEX_NODE(CurvedBendObject_half, half3, CurvedBend(position, normal, tangent))
CURVED_VERTEX_NODE(CurvedRigidObject_float, float3, CurvedFollowObject(1, position, normal, tangent))
CURVED_VERTEX_NODE(CurvedRigidObject_half, half3, CurvedFollowObject(1, position, normal, tangent))
CURVED_VERTEX_NODE(CurvedBendWorld_float, float3, CurvedFollow(0, position, position, normal, tangent))
CURVED_VERTEX_NODE(CurvedBendWorld_half, half3, CurvedFollow(0, position, position, normal, tangent))

void CurvedUnwarp_float(float3 drawn, float3 near, out float3 Logic) { Logic = CurvedUnwarp(drawn, near); }
void CurvedUnwarp_half(float3 drawn, float3 near, out half3 Logic) { Logic = CurvedUnwarp(drawn, near); }

#endif
