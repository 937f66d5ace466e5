"""Checks an uploaded image by decoding it. That is for a worker process to do."""

import io
import warnings

from PIL import Image, ImageOps

from prefbandit import InvalidInput, TooLarge, checks
from prefbandit_server.limits import MAX_IMAGE_PIXELS

THUMBNAIL_TYPE = "image/webp"

# SVG is left out, since it can hold scripts.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF")
_THUMBNAIL_SIZE = (256, 256)


def examine(field: str, data: bytes) -> tuple[str, bytes]:
    """The image's media type, and its thumbnail."""
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        checks.check_size(f"pixels of {field}", image.width * image.height, MAX_IMAGE_PIXELS)
        # Pillow calls a camera's JPEG with a preview inside an MPO.
        kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
        image.draft(None, _THUMBNAIL_SIZE)
        small = ImageOps.exif_transpose(image).convert("RGBA")
    except TooLarge:
        raise
    except Image.DecompressionBombError:
        raise TooLarge(f"pixels of {field}: past the limit of {MAX_IMAGE_PIXELS:,}") from None
    except (OSError, ValueError, SyntaxError, RuntimeError):
        raise InvalidInput(
            f"{field} is not a whole PNG, JPEG, GIF, WebP or AVIF file; save it as one"
        ) from None
    small.thumbnail(_THUMBNAIL_SIZE)
    thumbnail = io.BytesIO()
    small.save(thumbnail, "WEBP")
    return f"image/{kind}", thumbnail.getvalue()
