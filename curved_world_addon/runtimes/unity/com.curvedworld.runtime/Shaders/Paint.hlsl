// The ground's look from close by: splat layers. Places are logic (x, z).
#ifndef CURVED_PAINT_INCLUDED
#define CURVED_PAINT_INCLUDED

#include "Colour.hlsl"

// How many times a layer outweighs another, as a power of two, if its height map is higher by 1.
static const float HeightContrast = 10;

Texture2DArray<float4> _LayerImages;
SamplerState sampler_LayerImages;
// A row for each layer: its colour and roughness, its two rows of UV, and where among the images its albedo, normal,
// roughness and height are, or -1.
Texture2D<float4> _LayerTable;

struct Paint
{
    float3 colour;
    float roughness;
    // Of the normal map, along logic x and z.
    float2 tilt;
};

// `across` and `down` are the place's derivatives on the screen. Height scales a weight, so a layer that is not painted
// never shows, and chunks agree on their borders.
Paint PaintLayers(float4 layers, float4 weights, float2 place, float2 across, float2 down)
{
    Paint sum = (Paint)0;
    float total = 1e-9;
    [unroll] for (int channel = 0; channel < 4; channel++)
    {
        [branch] if (weights[channel] > 0 && layers[channel] >= 0)
        {
            int layer = (int)layers[channel];
            float4 tint = _LayerTable.Load(int3(0, layer, 0)), slots = _LayerTable.Load(int3(3, layer, 0));
            float3 u = _LayerTable.Load(int3(1, layer, 0)).xyz, v = _LayerTable.Load(int3(2, layer, 0)).xyz;
            float2x2 toUv = float2x2(u.xy, v.xy);
            float2 uv = mul(toUv, place) + float2(u.z, v.z), dx = mul(toUv, across), dy = mul(toUv, down), bump = float2(0, 0);
            float weight = weights[channel];
#define LAYER_IMAGE(slot) _LayerImages.SampleGrad(sampler_LayerImages, float3(uv, slot), dx, dy)
            [branch] if (slots.x >= 0)
                tint.rgb *= CurvedFromSrgb(LAYER_IMAGE(slots.x).rgb);
            [branch] if (slots.y >= 0)
                bump = (LAYER_IMAGE(slots.y).rg * 255 - 128) / 127;
            [branch] if (slots.z >= 0)
                tint.a *= LAYER_IMAGE(slots.z).g;
            [branch] if (slots.w >= 0)
                weight *= exp2(HeightContrast * (LAYER_IMAGE(slots.w).g - 0.5));
            sum.colour += weight * tint.rgb;
            sum.roughness += weight * tint.a;
            sum.tilt += weight * (bump.x * normalize(u.xy) + bump.y * normalize(v.xy));
            total += weight;
        }
    }
    sum.colour /= total;
    sum.roughness /= total;
    sum.tilt /= total;
    return sum;
}

#endif
