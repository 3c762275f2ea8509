"""GNC-HodFC: graphs of high-order dynamic functional connectivity.

There are six layers, and each imports only those after it: `run`, `report`, `plots`, `cohort`,
`evaluation` and `method`. The modules beside this file serve them all. `docs/api.md` lists the
public names, which load on first use.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "errors": ["InputError"],
        "method.split": ["Split"],
        "method.subjects": ["for_each_scan"],
        "method.transformer": ["GncHodfc", "SlidingWindows"],
        "parallel": ["parallel_map"],
        "run.notebook": ["open_step"],
        "run.results": ["Results"],
        "run.study": ["catch_up", "run_study"],
    },
)
