"""The C# reader's time for a chunk's five LODs, against only inflating their bytes.

python tests/benchmarks/bench_csharp.py HEIGHTMAP [--tolerance M] [--seconds S]

Decoding opens the file, checks its checksums, and gives vertices and indices ready to upload. The
peer is GZipStream from memory into a ready buffer. Each chunk's best time counts: the JIT is warm.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).parents[2]), str(Path(__file__).parents[1])]

from support.dotnet import Harness  # noqa: E402

from curved_world_addon import api  # noqa: E402


def report(harness, folder, seconds, has_vectors):
    call = "Formats.Time", {"folder": folder, "seconds": seconds}
    (times,) = harness.batch([call], DOTNET_EnableHWIntrinsic=str(int(has_vectors)))
    print("With vector instructions:" if has_vectors else "Without, as Unity's runtimes may be:")
    print(f"{len(times)} chunks; inflating one takes {1e3 * times[:, 0].mean():.3f} ms")
    for name, own in (("from memory", times[:, 1]), ("from a folder", times[:, 2])):
        ratios = own / times[:, 0]
        print(
            f"decoding {name}: {1e3 * own.mean():.3f} ms, {own.sum() / times[:, 0].sum():.2f} times"
            f" as long (median chunk {np.median(ratios):.2f}, worst {ratios.max():.2f}; target 2)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("heightmap")
    parser.add_argument("--tolerance", type=float, default=0.1)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"height_range": (0, 655.35), "tolerance": options.tolerance}
        api.build(options.heightmap, folder, only=["chunks"], **settings)
        harness = Harness(shutil.which("dotnet"))
        for has_vectors in (True, False):
            report(harness, folder, options.seconds, has_vectors)


if __name__ == "__main__":
    main()
