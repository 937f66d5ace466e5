"""Removes an image's metadata and leaves its compressed pixels as they are.

Saving it again with Pillow would blur a lossy file, which a study may be about. Each format has a
list of the parts that decide how it looks, and all else is dropped. Of EXIF, that is the
orientation. A file with nothing to drop keeps every byte.
"""

import re
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress

from PIL import ExifTags, Image

from prefbandit_server.images import avif

_EXIF_PREFIX = b"Exif\0\0"

# Not a stuffed 0xFF, a restart within a scan, or padding.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END_OF_IMAGE, _START_OF_SCAN = 0xD9, 0xDA
_APP0, _APP1, _APP2, _APP14 = 0xE0, 0xE1, 0xE2, 0xEE

_PNG_CHUNKS = {
    *(b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"bKGD", b"pHYs"),
    *(b"gAMA", b"cHRM", b"sRGB", b"sBIT", b"cICP", b"mDCV", b"cLLI"),
    *(b"acTL", b"fcTL", b"fdAT"),
}

_GIF_BLOCK = re.compile(rb"[!,;]")
_GIF_EXTENSIONS = (
    b"!\xf9",  # A frame's delay and transparency.
    b"!\xff\x0bNETSCAPE2.0",  # This and the next say how often to loop.
    b"!\xff\x0bANIMEXTS1.0",
    b"!\xff\x0bICCRGBG1012",
)

_WEBP_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM"}
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04


def without_metadata(media_type: str, data: bytes) -> bytes:
    """`data` is a file that Pillow opens as `media_type`."""
    return b"".join(_PARTS_KEPT[media_type](data))


def _orientation_only(exif: bytes) -> bytes:
    """EXIF that says how to turn the image and no more. It is empty for an upright one."""
    given, kept = Image.Exif(), Image.Exif()
    with suppress(SyntaxError, ValueError, struct.error), warnings.catch_warnings(action="ignore"):
        given.load(exif)
        if (orientation := given.get(ExifTags.Base.Orientation, 1)) in range(2, 9):
            kept[ExifTags.Base.Orientation] = int(orientation)
    return kept.tobytes().removeprefix(_EXIF_PREFIX) if kept else b""


def _jpeg(data: bytes) -> Iterator[bytes]:
    """It stops at the first image's end. Previews, depth maps and videos come after that."""
    yield data[:2]
    end = 2
    while (found := _JPEG_MARKER.search(data, end)) and found[0][1] != _END_OF_IMAGE:
        marker, start = found[0][1], found.end()
        end = start + max(int.from_bytes(data[start : start + 2]), 2)
        if body := _jpeg_segment(marker, data[start + 2 : end]):
            yield found[0] + (len(body) + 2).to_bytes(2) + body
        if marker == _START_OF_SCAN:
            following = _JPEG_MARKER.search(data, end)
            yield data[end : following.start() if following else None]
    if found:
        yield found[0]


def _jpeg_segment(marker: int, body: bytes) -> bytes:
    if 0xC0 <= marker < _APP0 or (marker == _APP2 and body.startswith(b"ICC_PROFILE\0")):
        return body
    if marker == _APP0 and body.startswith(b"JFIF\0"):
        return body[:12] + bytes(2)  # With a thumbnail of no size.
    if marker == _APP1 and body.startswith(_EXIF_PREFIX) and (exif := _orientation_only(body)):
        return _EXIF_PREFIX + exif
    if marker == _APP14 and body.startswith(b"Adobe"):
        return body[:12]  # It says whether the channels are RGB, YCbCr or CMYK.
    return b""


def _png(data: bytes) -> Iterator[bytes]:
    yield data[:8]
    end, kind = 8, b""
    while kind != b"IEND" and (start := end) + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        end = start + size + 12
        if kind in _PNG_CHUNKS:
            yield data[start:end]
        elif kind == b"iCCP":
            _name, _, profile = data[start + 8 : end - 4].partition(b"\0")
            yield _png_chunk(kind, b"ICC Profile\0" + profile)
        elif kind == b"eXIf" and (exif := _orientation_only(data[start + 8 : end - 4])):
            yield _png_chunk(kind, exif)


def _png_chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def _gif(data: bytes) -> Iterator[bytes]:
    def palette_size(flags_at: int) -> int:
        flags = int.from_bytes(data[flags_at : flags_at + 1])
        return 6 << (flags & 7) if flags & 0x80 else 0

    end = 13 + palette_size(10)
    yield data[:end]
    while (found := _GIF_BLOCK.search(data, end)) and found[0] != b";":
        start, is_frame = found.start(), found[0] == b","
        end = start + (11 + palette_size(start + 9) if is_frame else 2)
        while end < len(data) and data[end]:
            end += data[end] + 1
        end += 1
        if is_frame or data.startswith(_GIF_EXTENSIONS, start):
            yield data[start:end]
    if found:
        yield found[0]


def _webp(data: bytes) -> Iterator[bytes]:
    chunks = list(_webp_chunks(data[12 : 8 + int.from_bytes(data[4:8], "little")]))
    if chunks[0].startswith(b"VP8X"):
        header = bytearray(chunks[0])
        header[8] &= ~_WEBP_HAS_XMP
        if not any(chunk.startswith(b"EXIF") for chunk in chunks):
            header[8] &= ~_WEBP_HAS_EXIF
        chunks[0] = bytes(header)
    yield _riff_chunk(b"RIFF", b"".join([b"WEBP", *chunks]))


def _webp_chunks(data: bytes) -> Iterator[bytes]:
    end = 0
    while (start := end + 8) <= len(data):
        kind, size = struct.unpack_from("<4sI", data, end)
        body, end = data[start : start + size], start + size + size % 2
        if kind in _WEBP_CHUNKS:
            yield _riff_chunk(kind, body)
        elif kind == b"ANMF":  # A frame: its place and duration, then chunks of its own.
            yield _riff_chunk(kind, b"".join([body[:16], *_webp_chunks(body[16:])]))
        elif kind == b"EXIF" and (exif := _orientation_only(body)):
            yield _riff_chunk(kind, exif)


def _riff_chunk(kind: bytes, body: bytes) -> bytes:
    return kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)


_PARTS_KEPT: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "image/jpeg": _jpeg,
    "image/png": _png,
    "image/gif": _gif,
    "image/webp": _webp,
    "image/avif": lambda data: iter([avif.without_metadata(data)]),
}
