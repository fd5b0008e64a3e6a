// CurvedWorld.hlsl for a shader or a graph that declares the texture _CurvedWarp itself, as a property, so that each
// of its materials can have the warp of a different zone.
#define CURVED_WARP_DECLARED
#include "CurvedWorld.hlsl"
