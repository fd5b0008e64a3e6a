"""Compiles HLSL with glslang, and runs compute shaders on Vulkan through Godot."""

import json
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np

_NAME, _MEMBER_NAME, _DECORATE, _MEMBER_DECORATE = 5, 6, 71, 72
_BINDING, _OFFSET = 33, 35
_MATERIAL = "UnityPerMaterial"


def compile_hlsl(glslang, source, output, stage, entry, *options):
    """Unoptimised, which is quicker. Godot also fails to load what the optimiser makes."""
    command = [glslang, "-V", "-D", "-Od", "--auto-map-bindings", "-S", stage, *options]
    command += ["-e", "main", "--source-entrypoint", entry]
    done = subprocess.run([*command, "-o", output, source], capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout.decode()
    return output


def _layout(program):
    """The binding of each resource of a SPIR-V file, and the offset of each material number."""
    words = np.fromfile(program, "<u4")
    names, bindings, members, offsets = {}, {}, defaultdict(dict), {}
    at = 5
    while at < len(words):
        code, rest = words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)]
        at += len(rest) + 1
        if code == _NAME:
            names[rest[0]] = rest[1:].tobytes().rstrip(b"\0").decode()
        elif code == _MEMBER_NAME:
            members[names[rest[0]]][rest[2:].tobytes().rstrip(b"\0").decode()] = rest[0], rest[1]
        elif code == _DECORATE and rest[1] == _BINDING:
            bindings[names.get(rest[0]) or _MATERIAL] = int(rest[2])
        elif code == _MEMBER_DECORATE and rest[2] == _OFFSET:
            offsets[rest[0], rest[1]] = int(rest[3])
    return bindings, {name: offsets[key] for name, key in members[_MATERIAL].items()}


def _resource(name, given, offsets):
    if name.startswith("sampler"):
        return {"kind": "sampler", "data": []}
    if name == _MATERIAL:
        numbers = np.zeros((max(offsets.values()) // 16 + 1) * 4, "<f4")
        for member in offsets.keys() & given.keys():
            values = np.ravel(given[member])
            numbers[offsets[member] // 4 :][: len(values)] = values
        return {"kind": "numbers", "data": [numbers.tobytes().hex()]}
    values = np.asarray(given[name], "<f4")
    kind = "rows" if name == "Rows" else "array" if values.ndim == 4 else "image"
    data = [part.tobytes().hex() for part in (values if kind == "array" else [values])]
    return {"kind": kind, "data": data, "width": values.shape[-2], "height": values.shape[-3]}


def run_compute(command, project, jobs):
    """Each job's `Rows` afterwards. A job is a SPIR-V file and its inputs by name.

    `Rows` is (threads, n, 4), and a texture is ([slices,] rows, columns, 4), bottom row first.
    Material numbers that are not given are zero. `command` is [*xvfb, godot].
    """
    listed, layouts = [], {program: _layout(program) for program in {job[0] for job in jobs}}
    for program, given in jobs:
        bindings, offsets = layouts[program]
        resources = [{"binding": b, **_resource(n, given, offsets)} for n, b in bindings.items()]
        listed.append(
            {"program": str(program), "count": len(given["Rows"]), "resources": resources}
        )
    (project / "jobs.json").write_text(json.dumps(listed))
    (project / "project.godot").write_text("config_version=5\n")
    shutil.copy(Path(__file__).with_suffix(".gd"), project)
    options = ["--audio-driver", "Dummy", "--rendering-method", "mobile", "--resolution", "64x64"]
    command = [*command, *options, "--path", project, "--script", "hlsl.gd", "--quit-after", "2"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    outputs = [project / f"{number}.out" for number in range(len(jobs))]
    assert outputs[-1].exists(), done.stdout + done.stderr[:3000]
    assert "ERROR" not in done.stderr, done.stdout + done.stderr[:3000]
    return [
        np.fromfile(path, "<f4").reshape(np.shape(given["Rows"]))
        for path, (_, given) in zip(outputs, jobs, strict=True)
    ]
