"""Gizmos, overlays and tools in the 3D view."""


def register() -> None:
    pass


def unregister() -> None:
    pass
