// A mesh of the terrain, in logic space: a chunk or a node of the far field.
#include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
#include "../GroundSurface.hlsl"

struct Attributes
{
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 colour : COLOR;
    float2 atlas : TEXCOORD0;
    float4 weights : TEXCOORD1;
    UNITY_VERTEX_INPUT_INSTANCE_ID
};

CurvedVertex CurvedVertexAt(Attributes input)
{
    float3 logic = TransformObjectToWorld(input.position);
    CurvedVertex vertex = GroundVertex(logic, TransformObjectToWorldNormal(input.normal), logic);
    vertex.atlas = input.atlas;
    vertex.weights = input.weights;
    vertex.colour = input.colour.rgb;
    return vertex;
}

#include "Passes.hlsl"
