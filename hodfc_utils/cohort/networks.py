"""The network or lobe that each region belongs to."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hodfc_utils.cohort.aal import aal_regions

# By the first digit of a region's code in the AAL atlas.
LOBES = {
    2: "Frontal",
    3: "Insula",
    4: "Limbic",
    5: "Occipital",
    6: "Parietal",
    7: "Subcortical",
    8: "Temporal",
    9: "Cerebellum",
}
# As in Schaefer's 7Networks_LH_Vis_1, and in CONN's networks.Salience.ACC.
NETWORK_IN_NAME = re.compile(r"(?:^|_)[LR]H_([A-Za-z]+)_|^networks\.(\w+)\.")


def networks_of(regions: pd.DataFrame) -> NDArray:
    """Name each region's network, from the atlas's table or else from the region's name.

    The result is empty if no region's network is known. Otherwise the unknown ones are "Other".
    """
    if "network" in regions:
        found = list(regions["network"].fillna(""))
    else:
        aal = aal_regions()
        lobes = dict(zip(aal["name"], (aal["code"] // 1000).map(LOBES), strict=True))
        matches = ((name, NETWORK_IN_NAME.search(name)) for name in regions["name"])
        found = [match[1] or match[2] if match else lobes.get(name, "") for name, match in matches]
    return np.array([name or "Other" for name in found] if any(found) else [], dtype=str)
