"""Regions and connections on a glass brain, or as a matrix if the atlas has no coordinates."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from hodfc_utils.arrays import Floats
from hodfc_utils.plots.canvas import (
    add_colour_bar,
    centred_scale,
    draw_matrix,
    new_figure,
    scale_of,
)
from hodfc_utils.plots.shared import theme

MOST_EDGES, MOST_NAMES, DISC_MM = 150, 10, 10


def coordinates(regions: pd.DataFrame) -> Floats | None:
    """Give the (region, 3) positions in mm, or None unless every region has one."""
    places = regions[["x", "y", "z"]].to_numpy(dtype=float)
    return None if np.isnan(places).any() else places


def draw_brain(
    axes: Axes, places: Floats, colours: Any, sizes: Any, views: str, edges: Floats | None = None,
    **edge_style: Any,
) -> Floats:  # fmt: skip
    """Draw views along x, y or z side by side, and return the (view, region, 2) positions.

    edges: (region, region), zero where there is none. edge_style: of a `LineCollection`.
    """
    left, seen = 0.0, []
    for view in views:
        outline, (low, high) = _outline(view)
        shift = np.array([left - low[0], -(low[1] + high[1]) / 2])
        moved = Affine2D().translate(*shift) + axes.transData
        axes.add_collection(PathCollection(**outline, transform=moved), autolim=False)
        seen.append(np.delete(places, "xyz".index(view), axis=1) + shift)
        axes.scatter(seen[-1][:, 0], seen[-1][:, 1], sizes, colours, linewidths=0, zorder=3)
        if edges is not None:
            ends = np.argwhere(np.triu(edges, 1))
            ends = ends[np.abs(edges[*ends.T]).argsort(kind="stable")]  # The strongest on top.
            coloured = {"array": edges[*ends.T]} if "cmap" in edge_style else {}
            axes.add_collection(LineCollection(list(seen[-1][ends]), **coloured, **edge_style))
        for side, x in (("L", left + 12), ("R", left + high[0] - low[0] - 12)) * (view != "x"):
            axes.text(x, high[1] + shift[1], side, size="x-small", ha="center", va="top")
        left += high[0] - low[0]
    axes.set(xlim=(0, left), ylim=(-95, 95), aspect="equal")
    axes.set_axis_off()
    return np.array(seen)


@cache
def _outline(view: str) -> tuple[dict[str, Any], Floats]:
    """Join nilearn's many strokes into one collection, which draws faster, and find its corners."""
    from nilearn import plotting

    panel = Figure().subplots()
    axes = plotting.plot_glass_brain(None, display_mode=view, axes=panel, alpha=0.35).axes[view].ax
    strokes = axes.patches
    outline = {
        "paths": [
            (s.get_transform() - axes.transData).transform_path(s.get_path()) for s in strokes
        ],
        "edgecolors": [stroke.get_edgecolor() for stroke in strokes],
        "linewidths": [0.7 * stroke.get_linewidth() for stroke in strokes],
        "facecolors": "none",
    }
    return outline, np.array([axes.get_xlim(), axes.get_ylim()]).T


def region_graph(weights: Floats, regions: pd.DataFrame, label: str) -> Figure:
    """Draw the strongest edges of a graph of regions on the brain.

    Parameters
    ----------
    weights : array of shape (region, region)
        Zero where there is no edge.
    regions : DataFrame
        As in `Cohort`. Without coordinates, there is no brain to draw on.
    label : str
        The label of the colour bar.

    Returns
    -------
    Figure
    """
    figure = new_figure(narrow=coordinates(regions) is None)
    _draw_graph(figure, figure.subplots(), weights, regions, label, "yxz")
    return figure


def named_graph(weights: Floats, regions: pd.DataFrame, label: str) -> Figure:
    """Draw a graph of regions, and name the regions that have the most edges.

    Parameters
    ----------
    weights : array of shape (region, region)
        Zero where there is no edge.
    regions : DataFrame
        As in `Cohort`. Without coordinates, there is no brain to draw on.
    label : str
        The label of the colour bar.

    Returns
    -------
    Figure
    """
    figure, degrees = new_figure(), np.count_nonzero(weights, axis=1)
    axes, key = figure.subplots(1, 2, width_ratios=(3, 1))
    top = np.argsort(-degrees, kind="stable")[: min(MOST_NAMES, np.count_nonzero(degrees))]
    places = coordinates(regions)
    numbers = top + 1 if places is None else np.arange(len(top)) + 1
    names = (name if len(name) <= 32 else f"{name[:32]}…" for name in regions["name"].iloc[top])
    # A matrix in the order of networks has no numbers to look up.
    line = "{1} ({2})" if places is None and theme.networks else "{0}  {1} ({2})"
    lines = map(line.format, numbers, names, degrees[top])
    key.text(0.06, 0.5, "\n".join(["Region (connections)", *lines]), va="center", linespacing=1.6)
    key.set_axis_off()
    seen = _draw_graph(figure, axes, weights, regions, label, "xz")
    disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "linewidth": 0.4}
    style = {"size": "x-small", "ha": "center", "va": "center", "bbox": disc, "zorder": 2000}
    for view in [] if places is None else seen:
        for number, (x, y) in enumerate(_apart(view[top]), 1):
            axes.text(x, y, str(number), **style)
    return figure


def kept_connections(rank: Floats, regions: pd.DataFrame) -> Figure:
    """Draw the most firmly kept connections, and each region's share of those kept.

    Parameters
    ----------
    rank : array of shape (region, region)
        0 for a dropped connection, and higher the more firmly it is kept.
    regions : DataFrame
        As in `Cohort`. Without coordinates, there is no brain to draw on.

    Returns
    -------
    Figure
    """
    places = coordinates(regions)
    figure = new_figure(1.05, narrow=places is None)
    axes = figure.subplots()
    if places is None:
        draw_matrix(
            axes, np.sign(rank), "Region", "Kept connections, in black", cmap="Greys", vmin=0
        )
        return figure
    share = 100 * (rank > 0).sum(axis=1) / (len(rank) - 1)
    edges = (_strongest(rank) > 0).astype(float)
    axes.set_title(f"Lines: the {int(edges.sum()) // 2} kept connections of smallest distance")
    scale = _add_scale(figure, axes, scale_of(share), "Region's connections kept (%)")
    lines = {"linewidth": 0.4, "color": "0.3", "alpha": 0.6, "zorder": 2}
    draw_brain(axes, places, scale.to_rgba(share), 22, "yxz", edges, **lines)
    return figure


def region_values(means: Floats, regions: pd.DataFrame, labels: Sequence[str]) -> Figure:
    """Colour the regions by each group's mean, on a scale that the groups share.

    Parameters
    ----------
    means : array of shape (group, measure, region)
        The patients come first.
    regions : DataFrame
        As in `Cohort`. Without coordinates, there is no brain to draw on.
    labels : list of str
        One for each measure, which gets a row of the figure.

    Returns
    -------
    Figure
    """
    places = coordinates(regions)
    figure = new_figure(0.7 * len(labels))
    grid = figure.subplots(len(labels), 2, squeeze=False, sharey="row" if places is None else False)
    for row, values, label in zip(grid, means.swapaxes(0, 1), labels, strict=True):
        scale = _add_scale(figure, row, scale_of(values), label)
        for axes, group, name in zip(row, values, theme.group_names, strict=True):
            axes.set_title(name)
            if places is None:
                axes.imshow(
                    group[None],
                    aspect="auto",
                    norm=scale.norm,
                    extent=(0.5, len(group) + 0.5, 0, 1),
                )
                axes.set(xlabel="Region", yticks=[])
            else:
                draw_brain(axes, places, scale.to_rgba(group), 16, "xz")
    return figure


def _draw_graph(
    figure: Figure, axes: Axes, weights: Floats, regions: pd.DataFrame, label: str, views: str
) -> Any:
    places, scale = coordinates(regions), centred_scale(weights)
    if places is None:
        return add_colour_bar(draw_matrix(axes, weights, "Region", **scale), axes, label)
    colours = _add_scale(figure, axes, scale, label)
    style = {"cmap": colours.cmap, "norm": colours.norm, "linewidth": 0.9}
    return draw_brain(axes, places, "0.2", 7, views, _strongest(weights), **style)


def _apart(places: Floats) -> Floats:
    """Move labels up until each can be read, since left and right coincide in a side view."""
    places = places.copy()
    for n, place in enumerate(places):
        while (np.linalg.norm(places[:n] - place, axis=1) < DISC_MM).any():
            place[1] += 1
    return places


def _add_scale(figure: Figure, beside: Any, scale: dict[str, Any], label: str) -> ScalarMappable:
    colours = ScalarMappable(Normalize(scale["vmin"], scale["vmax"]), scale.get("cmap"))
    bar = figure.colorbar(colours, ax=beside, label=label, shrink=0.8, pad=0.01, aspect=16)
    bar.outline.set_visible(False)
    return colours


def _strongest(weights: Floats) -> Floats:
    """Keep only the strongest connections, since more lines would hide the brain."""
    strength = np.abs(np.triu(weights, 1))
    shown = strength >= np.sort(strength, axis=None)[-min(MOST_EDGES, strength.size)]
    upper = np.where(shown, np.triu(weights, 1), 0)
    return upper + upper.T
