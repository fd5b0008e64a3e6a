"""What a terrain is painted with."""


class Paint:
    pass
