"""Reads a zone's props, materials and markers."""


def register() -> None:
    pass


def unregister() -> None:
    pass
