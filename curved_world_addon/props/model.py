"""A zone's props as plain data."""


class Props:
    pass
