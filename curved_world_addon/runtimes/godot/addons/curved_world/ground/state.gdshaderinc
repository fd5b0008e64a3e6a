// What changes in play, in one texture that all of a zone's materials share. See state.gd.
#ifndef CURVED_STATE
#define CURVED_STATE(place) texelFetch(curved_state, ivec2(place, 0), 0)

uniform sampler2D curved_state : hint_default_transparent, filter_nearest;

// Towards the scene's sun as it is drawn; whether there is one.
#define CURVED_SUN CURVED_STATE(0)
// The same in the space that was lit; how far its shadows reach.
#define CURVED_SUN_AS_LIT CURVED_STATE(1)
// Its irradiance / pi; whether the scene alone lights the level.
#define CURVED_SUN_LIGHT CURVED_STATE(2)
// The usual baked light apart from the suns; the share of the suns that the usual texel has.
#define CURVED_SKY CURVED_STATE(3)
// The player, in cells; how many cells from there tiles are certain to be, along each axis.
#define CURVED_FOCUS CURVED_STATE(4)
// The player in the run-time texture, in metres; how far from there it is filled.
#define CURVED_SCROLL CURVED_STATE(5)
#endif
