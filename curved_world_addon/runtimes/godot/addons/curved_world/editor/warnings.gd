extends RefCounted
## What is wrong with how a world is set up, for the scene dock.

const Receipt := preload("receipt.gd")
const World := preload("../world.gd")


static func of(world: World) -> PackedStringArray:
	var found := PackedStringArray()
	if world.is_inside_tree() and not world.global_transform.is_equal_approx(Transform3D()):
		found.append("Reset its transform and its parents'. The warp needs it at the origin.")
	var exports := Receipt.new().exports
	if world.error:
		found.append(world.error)
	if world.folder.simplify_path() not in exports:
		var advice := "Install the runtime for it"
		advice += ", or set Folder to %s." % " or ".join(exports) if exports else "."
		found.append("%s will not be packed with the game. %s" % [world.folder, advice])
	if world.player is Camera3D:
		found.append("Player must be a node in logic space, such as a body. A camera is warped.")
	var plugins: PackedStringArray = ProjectSettings.get_setting("editor_plugins/enabled", [])
	if Receipt.ADDON + "/plugin.cfg" not in plugins:
		found.append("Enable the Curved World plugin, or an exported game will have no level.")
	return found
