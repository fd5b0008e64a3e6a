// An instanced patch of the GPU terrain.
#include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
#include "../Patches.hlsl"

struct Attributes
{
    float3 position : POSITION;
    UNITY_VERTEX_INPUT_INSTANCE_ID
};

CurvedVertex CurvedVertexAt(Attributes input)
{
    return PatchVertex(TransformObjectToWorld(input.position));
}

#include "Passes.hlsl"
