"""Reads .glb files from the specification alone, and runs Khronos's validator."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np

from curved_world_addon.arrays import unit

from .godot import from_godot

_KINDS = {5123: "<u2", 5125: "<u4", 5126: "<f4"}


def findings(node, files):
    """The validator's errors and warnings."""
    command = [node, Path(__file__).with_name("validate_gltf.js"), *files]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def _matrix(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1), **_):
    axis, matrix = np.array(rotation[:3], float), np.eye(4)
    turned = np.eye(3) + 2 * np.cross(axis, np.cross(axis, np.eye(3)) + rotation[3] * np.eye(3))
    matrix[:3] = np.c_[turned.T * scale, translation]
    return matrix


def placed_corners(matrix, positions, normals, *uv_maps):
    """(n, 6 + 2 a map) in Blender's axes and UVs, from glTF's or Godot's."""
    turned = unit(normals @ np.linalg.inv(matrix[:3, :3]))
    shape = map(from_godot, (positions @ matrix[:3, :3].T + matrix[:3, 3], turned))
    return np.hstack([*shape, *(uv * (1, -1) + (0, 1) for uv in uv_maps)])


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self.json, self._buffer = json.loads(data[20 : 20 + size]), data[28 + size :]
        self.nodes = {node["name"]: node for node in self.json["nodes"]}

    def view(self, number):
        view = self.json["bufferViews"][number]
        return self._buffer[view["byteOffset"] :][: view["byteLength"]]

    def values(self, number):
        record = self.json["accessors"][number]
        values = np.frombuffer(self.view(record["bufferView"]), _KINDS[record["componentType"]])
        return values.reshape(record["count"], -1)

    def primitives(self, name):
        return self.json["meshes"][self.nodes[name]["mesh"]]["primitives"]

    def walk(self, level=0, number=None, above=None):
        """Each node that is shown at a LOD, with its world matrix."""
        node = self.json["nodes"][self.json["scenes"][0]["nodes"][0] if number is None else number]
        if level and (chain := node.get("extensions", {}).get("MSFT_lod")):
            node = self.json["nodes"][chain["ids"][level - 1]]
        matrix = _matrix(**node) if above is None else above @ _matrix(**node)
        yield node, matrix
        for child in node.get("children", ()):
            yield from self.walk(level, child, matrix)

    def _corners(self, node, matrix):
        parts = []
        for primitive in self.json["meshes"][node["mesh"]]["primitives"]:
            names = "POSITION", "NORMAL", "TEXCOORD_0", "TEXCOORD_1"
            used = primitive["attributes"]
            vertices = placed_corners(matrix, *(self.values(used[n]) for n in names if n in used))
            parts.append(vertices[self.values(primitive["indices"]).reshape(-1, 3)])
        return np.concatenate(parts)

    def corners(self, level=0):
        """As `gltf_levels.expected_corners`. Packed instances are numbered after their node."""
        found = {}
        for node, matrix in self.walk(level):
            if packed := node.get("extensions", {}).get("EXT_mesh_gpu_instancing"):
                keys = "TRANSLATION", "ROTATION", "SCALE"
                poses = zip(*(self.values(packed["attributes"][key]) for key in keys), strict=True)
                for number, pose in enumerate(poses):
                    found[f"{node['name']}.{number}"] = self._corners(node, matrix @ _matrix(*pose))
            elif "mesh" in node:
                found[node["name"]] = self._corners(node, matrix)
        return found


def files_of(result, zone):
    return [path for path in result.files if path.parent.name == zone.name.lower()]


def all_corners(files, level=0):
    return {name: found for path in files for name, found in Glb(path).corners(level).items()}
