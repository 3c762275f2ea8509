"""The report: its page, its tables, and the templates that its text is written from."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "headings": ["by_method", "result_first", "worded"],
        "page": ["Question"],
        "wording": ["joined", "seconds"],
    },
)
