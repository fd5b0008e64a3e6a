// A mesh of the terrain, in logic space: a chunk or a node of the far field.

#include "ground.gdshaderinc"

void vertex() {
	ground_position = VERTEX;
	ground_normal = NORMAL;
	NORMAL = curved_normal(VERTEX, NORMAL);
	VERTEX = curved_warp(VERTEX);
}
