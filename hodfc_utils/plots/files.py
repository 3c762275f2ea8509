"""A figure as the bytes of a file."""

import io
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

DPI = 300
OF_PIXELS: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 3},
    "tiff": {"compression": "tiff_lzw"},
}
# Without dates, the same figure is the same file.
DATES = {"pdf": "CreationDate", "svg": "Date"}


def pixels_of(figure: Figure) -> Image.Image:
    """Draw the figure once, for the screen and for all formats in `OF_PIXELS`.

    It goes through an uncompressed TIFF, which is the quickest to write.
    """
    figure.savefig(stream := io.BytesIO(), format="tiff", dpi=DPI)
    return Image.open(stream).copy()


def pixel_file(pixels: Image.Image, kind: str) -> bytes:
    pixels.save(stream := io.BytesIO(), kind, dpi=(DPI, DPI), **OF_PIXELS[kind])
    return stream.getvalue()


def vector_file(figure: Figure, kind: str) -> bytes:
    figure.savefig(stream := io.BytesIO(), format=kind, dpi=DPI, metadata={DATES[kind]: None})
    return stream.getvalue()
