@tool
class_name CurvedMap
extends Resource
## The game's own materials and scenes, by the names that they have in Blender.
##
## Save it outside the export and addons/, where no build or install writes.

## In place of a material. A [BaseMaterial3D] is made to bend, and a [ShaderMaterial] is bound
## to the zone's warp.
@export var materials: Dictionary[String, Material] = {}
## In place of one of the ground's splat layers.
@export var layers: Dictionary[String, BaseMaterial3D] = {}
## In place of each instance of a prop, or at a marker.
@export var scenes: Dictionary[String, PackedScene] = {}
