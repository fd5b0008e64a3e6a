// A mesh of the terrain, in logic space: a chunk or a node of the far field.

#define GROUND_OWN_TILES
#include "ground.gdshaderinc"

void vertex() {
	ground_position = VERTEX;
	ground_normal = NORMAL;
#ifdef GROUND_MESH
	ground_weights = CUSTOM0;
#endif
	NORMAL = curved_normal(VERTEX, NORMAL);
	VERTEX = curved_warp(VERTEX);
}
