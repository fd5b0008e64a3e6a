"""The entry points that Blender looks for beside the manifest."""


def register() -> None:
    from .curved_world_addon.blender import addon

    addon.register()


def unregister() -> None:
    from .curved_world_addon.blender import addon

    addon.unregister()
