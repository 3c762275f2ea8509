"""Weighted clustering (Onnela et al., 2005), by which several methods describe a network."""

import numpy as np

from hodfc_utils.arrays import Floats


def weighted_clustering(network: Floats) -> Floats:
    """Compute each node's weighted clustering. Only positive weights count.

    Parameters
    ----------
    network : array of shape (node, node)

    Returns
    -------
    array of shape (node,)
        A node with fewer than two neighbours has 0.
    """
    roots = np.cbrt(np.where((network > 0) & ~np.eye(len(network), dtype=bool), network, 0))
    degrees = np.count_nonzero(roots, axis=1)
    return np.einsum("ij,ji->i", roots @ roots, roots) / np.maximum(degrees * (degrees - 1), 1)
