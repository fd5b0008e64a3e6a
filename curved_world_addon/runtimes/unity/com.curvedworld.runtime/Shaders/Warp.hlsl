// The warp, from logic space to where things are drawn. It needs nothing of Unity's.
// It reads the table that WarpTable.cs describes. Unbound, that reads as a warp with no kernels.
#ifndef CURVED_WARP_INCLUDED
#define CURVED_WARP_INCLUDED

#ifndef CURVED_WARP_DECLARED
Texture2D<float4> _CurvedWarp;
#endif

float4 CurvedTexel(int k, int column)
{
    return _CurvedWarp.Load(int3(column, k, 0));
}

float4 CurvedConstants(int k, int row)
{
    return CurvedTexel(k, 4 + row);
}

// sin(angle + quarterTurns * pi / 2). A GPU's own may be off by 1e-4 at any angle, which is 10 m at a
// radius of 100 km. This takes off whole quarter turns, in three parts so that none rounds, and sums
// Taylor series on the rest.
float CurvedSin(float angle, float quarterTurns)
{
    float turns = floor(angle * 0.63662 + 0.5);
    float a = angle - turns * 1.5625 - turns * 0.0078125 - turns * 0.000483827;
    float s = a * a;
    float sine = a - a * s * (1.0 / 6.0 - s * (1.0 / 120.0 - s * (1.0 / 5040.0 - s / 362880.0)));
    float cosine = 1.0 - s * (0.5 - s * (1.0 / 24.0 - s * (1.0 / 720.0 - s * (1.0 / 40320.0 - s / 3628800.0))));
    int quadrant = (int)(turns + quarterTurns);
    float size = (quadrant & 1) == 0 ? sine : cosine;
    return (quadrant & 2) == 0 ? size : -size;
}

#include "PrintedSlopes.hlsl"

// Here a matrix's rows are the images of the axes, so it is applied by mul(vector, matrix).
static const float3x3 CurvedAxes = float3x3(1, 0, 0, 0, 1, 0, 0, 0, 1);

float3x3 CurvedKernelAxes(int k)
{
    return float3x3(CurvedTexel(k, 1).xyz, CurvedTexel(k, 2).xyz, CurvedTexel(k, 3).xyz);
}

// Takes a point, and three directions at it, through the first `count` kernels. Domes see it less `lap`.
float3 CurvedThrough(int count, float3 p, float3 lap, inout float3x3 carried)
{
    int domes = (int)CurvedTexel(0, 0).y;
    [loop] for (int k = 1; k <= count; k++)
    {
        float4 origin = CurvedTexel(k, 0);
        float3x3 turn = CurvedKernelAxes(k);
        float3 local = mul(turn, (k <= domes ? p - lap : p) - origin.xyz);
        [branch] if (length(local.xz) < CurvedTexel(k, 1).w)
        {
            // Only the displacement is turned back, so the rounding of the turn into the frame mostly cancels.
            float3 dx, dy, dz;
            p += mul(CurvedKernelSlopes((int)origin.w, k, local, dx, dy, dz), turn);
            carried = mul(mul(mul(carried, transpose(turn)), float3x3(dx, dy, dz)), turn);
        }
    }
    return p;
}

// Where a logic point is drawn, and the Jacobian there. Call this once if you need several of those below.
float3 CurvedSlopes(float3 logic, out float3x3 slopes)
{
    slopes = CurvedAxes;
    return CurvedThrough((int)CurvedTexel(0, 0).x, logic, CurvedLap(0, logic), slopes);
}

// What normals go through: the inverse transpose, times the determinant.
float3x3 CurvedCofactors(float3x3 m)
{
    return float3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

// The rigid turn whose Y is up, and whose Z is as near the logic Z as can be.
float3x3 CurvedUpright(float3x3 slopes)
{
    float3 up = normalize(slopes[1]);
    float3 right = normalize(cross(up, slopes[2]));
    return float3x3(right, up, cross(right, up));
}

float3 CurvedWarp(float3 logic)
{
    float3x3 slopes;
    return CurvedSlopes(logic, slopes);
}

// The drawn unit normal of a surface with a logic normal.
float3 CurvedNormal(float3 logic, float3 normal)
{
    float3x3 slopes;
    CurvedSlopes(logic, slopes);
    return normalize(mul(normal, CurvedCofactors(slopes)));
}

// The drawn unit vector of a logic direction.
float3 CurvedTangent(float3 logic, float3 direction)
{
    float3x3 slopes;
    CurvedSlopes(logic, slopes);
    return normalize(mul(direction, slopes));
}

float3 CurvedUp(float3 logic)
{
    return CurvedTangent(logic, float3(0, 1, 0));
}

// Takes a vertex to where it is drawn. `follow` is 0 to deform, 1 to move and turn whole with the logic
// point `anchor`, 2 only to move with it, and 3 to stay.
void CurvedFollow(int follow, float3 anchor, inout float3 position, inout float3 normal, inout float3 tangent)
{
    [branch] if (follow < 3)
    {
        float3 held = follow == 0 ? position : anchor;
        float3x3 slopes;
        float3 drawn = CurvedSlopes(held, slopes);
        if (follow == 1)
            slopes = CurvedUpright(slopes);
        else if (follow == 2)
            slopes = CurvedAxes;
        position = drawn + mul(position - held, slopes);
        normal = normalize(mul(normal, CurvedCofactors(slopes)));
        tangent = normalize(mul(tangent, slopes));
    }
}

#endif
