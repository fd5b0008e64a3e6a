"""A zone's hole mask and layer weights, read from images, attributes and vertex groups."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...arrays import Floats
from ...errors import InputError
from ...terrain.heightfield import Grid
from ...terrain.paint import TEXTURE_KINDS, Layer, Picture, channel_of, look_up, second_base
from .. import images
from .parts import Part, Values, affine_map


class Mask:
    """Values from 0 to 1 over the terrain."""

    def __init__(self, options: Any, purpose: str, painting: "Painting") -> None:
        self._options, self._painting = options, painting
        is_image = options.source == "IMAGE"
        self.name: str = getattr(options.image, "name", "") if is_image else options.attribute
        if not self.name:
            raise InputError(
                f"Choose the {options.source.lower()} of {purpose}, or set it to None."
            )
        self.attribute = "" if is_image else self.name
        self.pixels = self._channel(painting.pixels_of(options.image)) if is_image else None
        self._stored = [] if is_image else [part.values(self.name) for part in painting.parts]
        if not (is_image or any(self._stored)):
            raise InputError(
                f'The terrain has no attribute or vertex group "{self.name}" for {purpose}. '
                "Choose another in the sidebar's Curved World tab."
            )

    def _channel(self, values: Floats) -> Floats:
        chosen = channel_of(values, self._options.channel)
        return 1 - chosen if self._options.invert else chosen

    def on_parts(self) -> list[Values]:
        """A part that lacks the attribute is 0 all over, even where the mask is inverted."""
        parts = self._painting.parts
        if self.pixels is not None:
            return [
                Values(look_up(self.pixels, p.image_uv.array), p.image_uv.at_corners) for p in parts
            ]
        return [
            Values(self._channel(stored.array), stored.at_corners) if stored else part.filled(0, 1)
            for part, stored in zip(parts, self._stored, strict=True)
        ]

    def picture(self, grid: Grid) -> Picture | None:
        """If it is an image, and lies on the level as if projected from above."""
        if self.pixels is None or self._painting.projection is None:
            return None
        picture = Picture(self.pixels, self._painting.projection)
        has_uv = any(part.uv_names for part in self._painting.parts)
        return picture if has_uv else picture.on_samples_of(grid)

    @property
    def is_projected(self) -> bool:
        return self.pixels is not None and self._painting.projection is not None


class Painting:
    """A zone's `curved_world_terrain`, as it applies to the terrain's parts."""

    def __init__(self, options: Any, parts: Sequence[Part], slack: float, scale: float) -> None:
        #: Metres by which a texture may slip.
        self.slack, self.parts = slack, parts
        self._pixels: dict[Any, Floats] = {}

        def mask(chosen: Any, purpose: str) -> Mask | None:
            return None if chosen.source == "NONE" else Mask(chosen, purpose, self)

        self.holes = mask(options.holes, "the hole mask")
        self.weights = [mask(layer.mask, f'the layer "{layer.name}"') for layer in options.layers]
        if len(bases := [lay.name for lay in options.layers if lay.mask.source == "NONE"]) > 1:
            raise second_base(bases)
        self._pixels.clear()
        #: Without their weights.
        self.layers = [
            Layer(
                layer.name,
                float(f"{layer.tiling * scale:.6g}"),
                tuple(layer.colour),
                {k: images.read_texture(i) for k in TEXTURE_KINDS if (i := getattr(layer, k))},
            )
            for layer in options.layers
        ]
        masks = {mask.attribute for mask in (self.holes, *self.weights) if mask}
        names = dict.fromkeys(name for part in parts for name in part.colour_names)
        #: The colour attributes that are not masks.
        self.colour_names = [name for name in names if name not in masks]

    def pixels_of(self, image: Any) -> Floats:
        if image not in self._pixels:
            self._pixels[image] = images.read_values(image)
        return self._pixels[image]

    @cached_property
    def projection(self) -> Floats | None:
        return affine_map(self.parts, lambda part: part.image_uv, self.slack)
