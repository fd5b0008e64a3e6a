"""An image over a whole map, read at other places and sizes."""

from ..arrays import Floats
from .surface.filtering import Taps, filtered, image_of, planes_of


def box_means(
    image: Floats, boxes: list[tuple[Floats, Floats]], wraps: tuple[bool, bool]
) -> Floats:
    """(rows, columns, channels): the mean of `image` over each box of a lattice.

    `boxes` has their middles and their widths along the columns, then along the rows, in shares of
    the image.
    """
    taps = (
        Taps.box(middles * size, widths * size, size, repeats)
        for (middles, widths), size, repeats in zip(boxes, image.shape[1::-1], wraps, strict=True)
    )
    return image_of(filtered(planes_of(image), *taps))
