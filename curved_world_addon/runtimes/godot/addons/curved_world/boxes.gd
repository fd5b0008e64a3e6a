extends RefCounted
## What the layers share about bounding boxes.

## Bounds that are never culled.
const EVERYWHERE := AABB(Vector3.ONE * -1e6, Vector3.ONE * 2e6)


## From a point to the nearest point of a box.
static func gap(box: AABB, point: Vector3) -> float:
	return point.distance_to(point.clamp(box.position, box.end))
