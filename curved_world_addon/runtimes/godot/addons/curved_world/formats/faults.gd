extends RefCounted
## The messages with which a file is refused.

const VERSION := 1


static func missing(path: String) -> String:
	return "%s is missing. Build the world again." % path


static func damaged(path: String, problem: String) -> String:
	return "%s is damaged: %s. Build the world again." % [path, problem]


static func too_new(path: String, version: int) -> String:
	var message := "%s has format version %d, which is newer than the version %d that this "
	return (message + "runtime reads. Update addons/curved_world.") % [path, version, VERSION]
