#ifndef CURVED_COLOUR_INCLUDED
#define CURVED_COLOUR_INCLUDED

float3 CurvedFromSrgb(float3 colour)
{
    return lerp(colour / 12.92, pow(abs(colour + 0.055) / 1.055, 2.4), step(0.04045, colour));
}

#endif
