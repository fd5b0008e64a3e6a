"""The C# readers of JSON, streams and PNG, against other implementations."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
from support.dotnet import harness

from curved_world_addon.formats import png
from curved_world_addon.formats.container import deflate, write_container
from curved_world_addon.formats.streams import pack_stream

pytestmark = pytest.mark.once
NOT_JSON = [
    *(b"", b"{", b"[1,]", b"[,1]", b'{"a":1,}', b"{a:1}", b'{"a" 1}', b"[1 2]", b"1 1", b"'a'"),
    *(b"01", b"1.", b".5", b"+1", b"1e", b"-", b"NaN", b"1e999", b"tru", b"nul", b"[1]\0", b"//"),
    *(b'"\n"', b'"\\x"', b'"\\u12"', b'"\\u12 4"', b'"\\u123\0"', b'"\\', b'"a', b'"\xff"'),
    *(b'{"a":1,"a":2}', b"[" * 100_000),
]


def random_json(rng, depth=0):
    def text():
        return "".join(
            'a"\\/\b\n\t\0\x7fé山\uffee😀'[n] for n in rng.integers(0, 13, rng.integers(4))
        )

    makers = [
        text,
        lambda: [None, True, False][rng.integers(3)],
        lambda: int(rng.integers(-(2**62), 2**62)),
        lambda: float(rng.normal() * 10.0 ** rng.integers(-300, 15)),
        lambda: [random_json(rng, depth + 1) for _ in range(rng.integers(5))],
        lambda: {text(): random_json(rng, depth + 1) for _ in range(rng.integers(9))},
    ]
    return makers[rng.integers(4 if depth > 2 else 6)]()


def test_json_is_read_and_spelled_as_python_does(dotnet):
    rng = np.random.default_rng(0)
    values = [random_json(rng) for _ in range(200)]
    texts = [json.dumps(v, ensure_ascii=n % 2, indent=n % 3 or None) for n, v in enumerate(values)]
    calls = [("Formats.Parse", {"text": text}) for text in [*map(str.encode, texts), *NOT_JSON]]
    results = harness(dotnet).batch(calls)
    for value, result in zip(values, results, strict=False):
        spelled = json.dumps(value, sort_keys=True, separators=(",", ":"))
        assert result == {"plain": value, "spelled": spelled}
    for text, result in zip(NOT_JSON, results[len(values) :], strict=True):
        assert "text is damaged" in result.get("error", ""), text


@pytest.mark.parametrize("vectors", ["1", "0"])
def test_streams_of_every_width_and_length(dotnet, vectors):
    """Unity's runtimes may have no vector instructions."""
    rng, streams = np.random.default_rng(0), []
    for bits in (7, 15, 23, 31):
        for count in (0, 2, 31, 32, 33, 64, 1000):
            streams.append(
                np.r_[-(2**bits), 2**bits - 1, rng.integers(-(2**bits), 2**bits, count)][:count]
            )
    files = [write_container(b"TEST", {(b"INTS", 0): deflate(pack_stream(s))}) for s in streams]
    calls = [
        ("Formats.Stream", {"file": f, "count": len(s)})
        for f, s in zip(files, streams, strict=True)
    ]
    results = harness(dotnet).batch(calls, DOTNET_EnableHWIntrinsic=vectors)
    for values, found in zip(streams, results, strict=True):
        np.testing.assert_array_equal(found, values)


def decoded(dotnet, files, mipmaps="None"):
    return harness(dotnet).batch(("Formats.Image", {"file": f, "mipmaps": mipmaps}) for f in files)


def png_of(columns, rows, colour_type, lines, depth=8):
    """Its data is in two chunks."""
    data, header = zlib.compress(lines), struct.pack(">IIBB3x", columns, rows, depth, colour_type)
    chunks = (b"IHDR", header), (b"IDAT", data[:5]), (b"IDAT", data[5:]), (b"IEND", b"")
    return png.MAGIC + b"".join(png._chunk(*chunk) for chunk in chunks)


def test_every_filter_gives_what_pillow_does(dotnet):
    image, rng, files = pytest.importorskip("PIL.Image"), np.random.default_rng(0), []
    for first in range(5):
        for colour_type, channels in ((0, 1), (2, 3), (6, 4)):
            lines = rng.integers(0, 256, (20, 1 + 37 * channels), np.uint8)
            lines[:, 0] = np.r_[first, rng.integers(0, 5, 19)]
            files.append(png_of(37, 20, colour_type, lines.tobytes()))
    for file, (found,) in zip(files, decoded(dotnet, files), strict=True):
        expected = image.open(io.BytesIO(file))
        expected = np.atleast_3d(expected if expected.mode == "L" else expected.convert("RGBA"))
        np.testing.assert_array_equal(found, expected[::-1])


def halved(values):
    """The mean over each texel of the next mipmap, by cutting texels into equal parts."""
    for _ in range(2):
        size = max(len(values) // 2, 1)
        values = values.repeat(size, axis=0).reshape(size, -1, *values.shape[1:]).mean(axis=1)
        values = values.swapaxes(0, 1)
    return values


@pytest.mark.parametrize("mipmaps", ["Linear", "Srgb"])
def test_mipmaps_are_means_by_area(dotnet, mipmaps):
    rng = np.random.default_rng(0)
    shapes = (16, 16, 4), (9, 36, 4), (27, 5, 4), (1, 7, 4), (1, 1, 4)
    images = [rng.integers(0, 256, shape, np.uint8) for shape in shapes]
    images += [np.full((7, 13, 4), value, np.uint8) for value in (1, 255)]
    decode, encode = (png.linear, png.srgb) if mipmaps == "Srgb" else (np.copy, np.copy)
    for pixels, levels in zip(
        images, decoded(dotnet, map(png.write_png, images), mipmaps), strict=True
    ):
        assert len(levels) == max(pixels.shape[:2]).bit_length()
        np.testing.assert_array_equal(levels[0], pixels)
        for larger, smaller in zip(levels, levels[1:], strict=False):
            expected = 255 * encode(halved(decode(larger / 255)))
            np.testing.assert_allclose(smaller, expected, atol=0.56, rtol=0)


def test_a_png_that_cannot_be_is_refused(dotnet):
    cases = {
        "not an 8-bit": png_of(1, 1, 0, bytes(3), depth=16),
        "pixels a side": png_of(2**31, 1, 0, bytes(9)),
        "too little data": png_of(16384, 16384, 6, bytes(9)),
        "does not inflate": png_of(2, 2, 0, bytes(5)),
        "inflate to its size": png_of(2, 2, 0, bytes(1 << 20)),
        "unknown filter": png_of(1, 1, 0, b"\5\0"),
    }
    for expected, result in zip(cases, decoded(dotnet, cases.values()), strict=True):
        assert expected in result["error"]
