"""How objects follow the warp."""


def register() -> None:
    pass


def unregister() -> None:
    pass
