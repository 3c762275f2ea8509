"""The report's page, its tables, and the words that several notebooks need."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "headings": ["by_method", "result_first", "worded"],
        "page": ["Question"],
        "wording": [
            "counted",
            "differing",
            "group_verdict",
            "joined",
            "main_range",
            "p_text",
            "points_text",
            "relevance",
            "seconds",
            "too_few",
        ],
    },
)
