"""glTF's axes, and matrices as its nodes can hold them.

A node has a translation, a rotation and a scale, so it cannot shear. But any matrix is U · S · Vᵀ,
which is a node with the rotation U and the scale S, round another with the rotation Vᵀ.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..formats.manifest import Record
from ..props.placing import drawn, stand
from ..warp.stack import WarpStack
from .document import Document

#: From Blender's axes to glTF's: (x, z, -y).
AXES = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_LEAST_SHEAR = 1e-6  # less is the rounding of a float32 matrix
_NO_ROTATION, _NO_SCALE = [0, 0, 0, 1], [1, 1, 1]


def to_gltf(vectors: Floats) -> Floats:
    """(..., 3) from Blender's axes."""
    return np.stack([vectors[..., 0], vectors[..., 2], 0 - vectors[..., 1]], axis=-1)


def flipped_rectangles(scales: Floats, offsets: Floats) -> Floats:
    """(..., 4) scale and offset that do to glTF's UVs, whose v runs down, what these do to ours."""
    down = 1 - offsets[..., 1:] - scales[..., 1:]
    return np.concatenate([scales, offsets[..., :1], down], axis=-1)


def turns(stack: WarpStack, anchors: Floats) -> Floats:
    """(k, 3, 3): the rotations of rigid things at logic `anchors` (k, 3)."""
    return stand(stack, anchors.T)[1].transpose(2, 1, 0)


def drawn_matrices(
    stack: WarpStack, follow: str, matrices: Floats, anchors: Floats, middle: Floats
) -> Floats:
    """(k, 3, 4) to warped space. Under Deform they are exact only at the own point `middle`."""
    exact = matrices.astype(np.float64)
    if not stack.kernels:
        return exact
    linear, anchors = exact[:, :, :3], anchors.astype(np.float64)
    logic = linear @ middle + exact[:, :, 3]
    if follow in ("deform", "rigid"):
        linear = (stack.jacobian(logic) if follow == "deform" else turns(stack, anchors)) @ linear
    places = drawn(stack, follow, logic[:, None], anchors)[:, 0] - linear @ middle
    return np.concatenate([linear, places[:, :, None]], axis=2)


def _quaternions(rotations: Floats) -> Floats:
    """(k, 4) as x, y, z, w. Each row below is the answer times one of its parts."""
    (a, b, c), (d, e, f), (g, h, i) = rotations.transpose(1, 2, 0)
    rows = np.array([
        [1 + a - e - i, b + d, c + g, h - f],
        [b + d, 1 - a + e - i, f + h, c - g],
        [c + g, f + h, 1 - a - e + i, d - b],
        [h - f, c - g, d - b, 1 + a + e + i],
    ])  # fmt: skip
    best = rows[np.einsum("iik->ik", rows).argmax(axis=0), :, np.arange(len(rotations))]
    return best / np.linalg.norm(best, axis=1, keepdims=True)


@dataclass(frozen=True)
class Poses:
    """k matrices taken apart, in glTF's axes."""

    translations: Floats
    rotations: Floats
    scales: Floats
    #: Whether each needs a second node, and that node's rotation.
    sheared: Bools
    inner_rotations: Floats

    @classmethod
    def of(cls, matrices: Floats) -> "Poses":
        """From (k, 3, 4) in Blender's axes. One that mirrors gets a negative scale."""
        linear = AXES @ matrices[:, :, :3] @ AXES.T
        scales = np.linalg.norm(linear, axis=1)
        outer = linear / np.maximum(scales, 1e-300)[:, None]
        sheared = np.abs(outer.swapaxes(1, 2) @ outer - np.eye(3)).max(axis=(1, 2)) > _LEAST_SHEAR
        inner = np.tile(np.eye(3), (len(linear), 1, 1))
        outer[sheared], scales[sheared], inner[sheared] = np.linalg.svd(linear[sheared])
        for axes in (outer.swapaxes(1, 2), inner):
            mirrors = np.linalg.det(axes) < 0
            axes[mirrors, 0] *= -1
            scales[mirrors, 0] *= -1
        translations = to_gltf(matrices[:, :, 3])
        return cls(translations, _quaternions(outer), scales, sheared, _quaternions(inner))

    def add_nodes(self, document: Document, contents: dict[int, Record]) -> Iterator[int]:
        """Puts each named node at the pose of its number, and gives the outermost of each."""
        rows = list(contents)
        parts = zip(
            contents.values(),
            (self.translations[rows].round(6) + 0.0).tolist(),
            (self.rotations[rows].round(8) + 0.0).tolist(),
            self.scales[rows].round(8).tolist(),
            strict=True,
        )
        for row, (node, translation, rotation, scale) in zip(rows, parts, strict=True):
            if self.sheared[row]:
                inner = node | {"rotation": self.inner_rotations[row].round(8).tolist()}
                node = {"name": f"{node['name']}_frame", "children": [document.add("nodes", inner)]}
            node["translation"] = translation
            if rotation != _NO_ROTATION:
                node["rotation"] = rotation
            if scale != _NO_SCALE:
                node["scale"] = scale
            yield document.add("nodes", node)
