@tool
extends "../layer.gd"
## A zone's props and vegetation.


## The warped material of this name, for a mesh whose vertices are in logic space.
func material(_material_name: String) -> Material:
	return StandardMaterial3D.new()
