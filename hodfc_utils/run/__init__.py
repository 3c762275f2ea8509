"""A run's folder, the step that a notebook opens, the runner and the command line."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "comparing": ["Run"],
    },
)
