"""Names and centroids of the AAL-116 atlas (Tzourio-Mazoyer et al. 2002).

The centroids were computed from the 1 mm label image in Debian's `mricron-data` (BSD-3-Clause).
"""

from pathlib import Path

import pandas as pd


def aal_regions() -> pd.DataFrame:
    """List the 116 regions of the AAL atlas, in the atlas's order.

    Returns
    -------
    DataFrame
        Each region's ``name``, its ``code`` in SPM, and its MNI ``x``, ``y`` and ``z`` in mm.
    """
    return pd.read_csv(Path(__file__).with_name("aal.csv"))
