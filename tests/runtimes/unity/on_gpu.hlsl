// Compute shaders that run the package's maths. Each thread reads its rows, and writes its results over them.
#define CBUFFER_START(name) cbuffer name {
#define CBUFFER_END };
// A compute shader has no neighbouring pixels.
#define ddx(value) (0 * (value))
#define ddy(value) (0 * (value))
#define Sample(state, uv) SampleLevel(state, uv, 0)

#if defined(WARP)
#include "Unwarp.hlsl"
#elif defined(PATCHES)
#include "Patches.hlsl"
#else
#include "GroundSurface.hlsl"
#endif

RWStructuredBuffer<float4> Rows;
#define ROW(number) Rows[thread.x * 6 + number].xyz

#ifdef WARP
[numthreads(1, 1, 1)]
void Run(uint3 thread : SV_DispatchThreadID)
{
    float3 position = ROW(0), normal = ROW(1), tangent = ROW(1);
    CurvedFollow((int)ROW(4).x, ROW(5), position, normal, tangent);
    ROW(3) = CurvedUnwarp(position, ROW(2));
    ROW(0) = position;
    ROW(1) = normal;
    ROW(2) = tangent;
}
#else
[numthreads(1, 1, 1)]
void Run(uint3 thread : SV_DispatchThreadID)
{
#ifdef PATCHES
    CurvedVertex vertex = PatchVertex(ROW(0));
#else
    CurvedVertex vertex = GroundVertex(ROW(0), ROW(1), ROW(0));
#endif
    CurvedSurface surface = CurvedSurfaceAt(vertex, ROW(2).x, true);
    float seen;
    ROW(0) = vertex.position;
    ROW(1) = vertex.normal;
    ROW(2) = surface.albedo;
    ROW(3) = CurvedBakedLight(surface, float3(1, 1, 1), 1, seen);
    ROW(4) = CurvedBakedLight(surface, float3(1, 1, 1), 0, seen);
    ROW(5) = surface.normal;
}
#endif
