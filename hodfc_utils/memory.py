"""Whether work would fit in the free memory, and giving back what is no longer used."""

import ctypes
import platform

import psutil


def shortage(n_bytes: float) -> str:
    """The end of a sentence that says why so much cannot be had. Empty if it can."""
    free = psutil.virtual_memory().available
    if n_bytes <= free:
        return ""
    needed, at_hand = (f"{float(f'{size / 1e9:.2g}'):g} GB" for size in (n_bytes, free))
    return f"about {needed} of memory, and {at_hand} is free"


def release_memory() -> None:
    """glibc keeps what was freed in the midst of its heap, until it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
