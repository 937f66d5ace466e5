"""Image files with a secret in every place that their format has for one."""

import io
import zlib

import numpy as np
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

SECRET = b"Ann Example, 12 Private Lane"
LATITUDE = (48.0, 51.0, 29.0)
SIZE = (48, 32)
KINDS = [
    *("JPEG", "progressive JPEG", "CMYK JPEG", "MPO", "PNG", "GIF", "WEBP", "AVIF"),
    *("animated PNG", "animated GIF", "animated WEBP", "animated AVIF"),
    *("transparent AVIF", "transparent animated AVIF", "transparent animated WEBP"),
]


def swapped_profile():
    """A colour profile under which red shows as green, and green as red."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"-XYZ").replace(b"gXYZ", b"rXYZ").replace(b"-XYZ", b"gXYZ")


def photo(kind, orientation=6):
    """Its first frame has a red left half and a blue right half."""
    *traits, format = kind.split()
    mode = "RGBA" if "transparent" in traits else "CMYK" if "CMYK" in traits else "RGB"
    if "animated AVIF" in kind:
        orientation = 1  # Pillow's encoder crashes on any other.
    frames = [_frame(number, mode) for number in range(3)]
    options = {"exif": _exif(orientation), "xmp": b"<x:xmpmeta>%b</x:xmpmeta>" % SECRET}
    options |= {"comment": SECRET, "pnginfo": _texts(), "progressive": "progressive" in traits}
    if mode != "CMYK":
        options["icc_profile"] = swapped_profile()
    if "animated" in traits or format == "MPO":
        options |= {"save_all": True, "append_images": frames[1:], "duration": 700, "loop": 0}
    file = io.BytesIO()
    frames[0].save(file, format, **options)
    return _with_private_parts(format, file.getvalue()) + SECRET


def noise(format, side, frames=1, **options):
    """A file that does not compress."""
    pixels = np.random.default_rng(0).integers(0, 256, (frames, side, side, 3), np.uint8)
    first, *others = map(Image.fromarray, pixels)
    file = io.BytesIO()
    first.save(file, format, save_all=bool(others), append_images=others, **options)
    return file.getvalue()


def _frame(number, mode):
    frame = Image.new("RGBA", SIZE, (0, 60 * number, 255, 200))
    frame.paste((255, 0, 0, 255), (0, 0, SIZE[0] // 2, SIZE[1]))
    return frame.convert(mode)


def _exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.Artist] = SECRET.decode()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: LATITUDE}
    return exif.tobytes()


def _texts():
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Author", SECRET.decode())
    texts.add_text("Comment", SECRET.decode(), zip=True)
    texts.add_itxt("XML:com.adobe.xmp", SECRET.decode(), zip=True)
    return texts


def _with_private_parts(format, data):
    """Adds what Pillow can't write, after the pixels where the format allows."""
    size = len(SECRET)
    if format == "JPEG":
        iptc = b"\xff\xed" + (size + 2).to_bytes(2) + SECRET
        return data[:2] + iptc + data[2:-2] + b"\xff\xfe" + iptc[2:] + data[-2:]
    if format == "PNG":
        chunk = size.to_bytes(4) + b"prVt" + SECRET + zlib.crc32(b"prVt" + SECRET).to_bytes(4)
        return data[:-12] + chunk + data[-12:]
    if format == "GIF":
        xmp = b"!\xff\x0bXMP DataXMP" + SECRET + b"\1" + bytes(range(255, -1, -1)) + b"\0"
        return data[:-1] + xmp + data[-1:]
    if format == "WEBP":
        body = data[8:] + b"PSAI" + size.to_bytes(4, "little") + SECRET
        return b"RIFF" + len(body).to_bytes(4, "little") + body
    if format == "AVIF":
        return data + (size + 24).to_bytes(4) + b"uuid" + bytes(16) + SECRET
    return data
