"""A figure as the bytes of a file."""

import io
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from PIL import Image

DPI = 300
OF_PIXELS: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 3},
    "tiff": {"compression": "tiff_lzw"},
}
# Without dates, the same figure is the same file.
DATES = {"pdf": "CreationDate", "svg": "Date"}


def current_style() -> dict[str, Any]:
    return {name: mpl.rcParams[name] for name in mpl.rcParams if not name.startswith("backend")}


def pixels_of(figure: Figure) -> Image.Image:
    """Drawn once, for the screen and for all formats `OF_PIXELS`. A plain TIFF costs no packing."""
    figure.savefig(stream := io.BytesIO(), format="tiff", dpi=DPI)
    return Image.open(stream).copy()


def pixel_file(pixels: Image.Image, kind: str) -> bytes:
    pixels.save(stream := io.BytesIO(), kind, dpi=(DPI, DPI), **OF_PIXELS[kind])
    return stream.getvalue()


def vector_file(figure: Figure, kind: str, style: Any) -> bytes:
    """style: from `current_style`, since the figure may come from another process."""
    with mpl.rc_context(style):
        figure.savefig(stream := io.BytesIO(), format=kind, dpi=DPI, metadata={DATES[kind]: None})
    return stream.getvalue()
