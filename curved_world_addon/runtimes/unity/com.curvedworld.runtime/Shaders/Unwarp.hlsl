// From a drawn point back to logic space. It needs nothing of Unity's.
#ifndef CURVED_UNWARP_INCLUDED
#define CURVED_UNWARP_INCLUDED

#include "Warp.hlsl"

// A GPU's own may be off by 1e-5, which is 1 m at a radius of 100 km. This adds the small angle that it leaves.
float CurvedAtan2(float y, float x)
{
    float rough = atan2(y, x), sine = CurvedSin(rough, 0.0), cosine = CurvedSin(rough, 1.0);
    return rough + (y * cosine - x * sine) / max(x * cosine + y * sine, 1e-20);
}

#include "PrintedPreimage.hlsl"

// Domes have no closed form, so this takes damped Newton steps. Away from them the first finds no miss.
float3 CurvedUnderDomes(int domes, float3 target)
{
    float3 lap = CurvedLap(0, target), at = target, stride = float3(0, 0, 0);
    float missed = 1e30, damping = 1;
    [loop] for (int count = 0; count < 24 && missed > 0.002; count++)
    {
        float3x3 slopes = CurvedAxes;
        float3 trial = at + stride * damping;
        float3 miss = target - CurvedThrough(domes, trial, lap, slopes);
        bool isCloser = length(miss) < missed;
        if (isCloser)
        {
            at = trial;
            missed = length(miss);
            stride = mul(CurvedCofactors(slopes), miss) / max(determinant(slopes), 1e-3);
        }
        damping = isCloser ? min(2 * damping, 1) : damping / 4;
    }
    return at;
}

// The logic point that is drawn at `drawn`. Where the level wraps, it is on the turn nearest `near`.
float3 CurvedUnwarp(float3 drawn, float3 near)
{
    int2 counts = (int2)CurvedTexel(0, 0).xy;
    [loop] for (int k = counts.x; k > counts.y; k--)
    {
        float4 origin = CurvedTexel(k, 0);
        float3x3 turn = CurvedKernelAxes(k);
        float3 local = mul(turn, drawn - origin.xyz);
        drawn += mul(CurvedKernelPreimage((int)origin.w, k, local, mul(turn, near - origin.xyz)) - local, turn);
    }
    return CurvedUnderDomes(counts.y, drawn);
}

#endif
