"""Connectivity between regions: in windows, by group, and which connections are kept."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from scipy.spatial.distance import squareform

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.method.windows import WindowPlan
from hodfc_utils.plots.canvas import (
    GREY,
    PALE,
    add_colour_bar,
    centred_scale,
    draw_groups,
    draw_matrix,
    legend_above,
    new_figure,
)
from hodfc_utils.plots.scans import draw_traces
from hodfc_utils.plots.shared import theme

MOST_COLUMNS = 150


def losfc_scale(losfc: Floats) -> dict[str, Any]:
    """Give a colour scale from −1 to 1, or wider if an edited step gives larger values."""
    return centred_scale(np.append(losfc, 1))


def draw_nodes(axes: Axes, nodes: Floats) -> AxesImage:
    """Draw (window, connection) values as a row for each window, over the first connections."""
    shown = nodes[:, :MOST_COLUMNS]
    extent = (0.5, shown.shape[1] + 0.5, len(shown) + 0.5, 0.5)
    which = "" if shown.shape == nodes.shape else f" (first {MOST_COLUMNS} of {nodes.shape[1]:,})"
    axes.set(xlabel=f"Connection{which}", ylabel="Window")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.spines[:].set_visible(False)
    return axes.imshow(shown, aspect="auto", extent=extent, **losfc_scale(nodes))


def series_to_nodes(series: Floats, plan: WindowPlan, losfc: Floats) -> Figure:
    """Draw the way from the first subject's scan, through three windows, to their LosFC.

    Parameters
    ----------
    series : array of shape (volume, region)
    plan : WindowPlan
    losfc : array of shape (window, connection)

    Returns
    -------
    Figure
    """
    figure, tr, length = new_figure(2.2), plan.trs[0], plan.lengths[0]
    rows = figure.subfigures(3, 1, squeeze=False, height_ratios=[1, 1.55, 1])[:, 0]
    traces, matrices, nodes = rows[0].subplots(), rows[1].subplots(1, 3), rows[2].subplots()
    draw_traces(traces, series, tr)
    traces.set_ylabel("Regions")
    for axes, window in zip(matrices, (0, len(losfc) // 2, len(losfc) - 1), strict=True):
        start, name = window * plan.steps[0] * tr, f"Window {window + 1}"
        traces.axvspan(
            start,
            start + length * tr,
            facecolor=PALE,
            edgecolor=GREY,
            alpha=0.5,
            linewidth=0.5,
        )
        traces.text(
            start + length * tr / 2,
            1.02,
            name,
            ha="center",
            transform=traces.get_xaxis_transform(),
        )
        image = draw_matrix(axes, squareform(losfc[window]), "Region", name, **losfc_scale(losfc))
    add_colour_bar(image, matrices[-1], theme.losfc_label)
    rows[2].colorbar(draw_nodes(nodes, losfc), label=theme.losfc_label, pad=0.01, aspect=10)
    nodes.set_title("Each window's upper triangle, as one row: a node")
    return figure


def stationarity(courses: Floats, variances: list[Floats], names: list[str]) -> Figure:
    """Draw the connections of smallest and largest within-class distance.

    Parameters
    ----------
    courses : array of shape (window, 2)
        One subject's LosFC.
    variances : list of arrays of shape (subject, 2)
        Each group's stationarity indices.
    names : list of str
        Those of the two connections.

    Returns
    -------
    Figure
    """
    figure = new_figure()
    over_time, *panels = figure.subplots(1, 3, width_ratios=[1.5, 1, 1])
    panels[1].sharey(panels[0])
    looks = [("Smallest distance", "-"), ("Largest distance", "--")]
    for column, (axes, name, (title, line)) in enumerate(zip(panels, names, looks, strict=True)):
        over_time.plot(
            np.arange(len(courses)) + 1, courses[:, column], line, color="black", label=title
        )
        draw_groups(axes, [group[:, column] for group in variances])
        axes.set_title(f"{title}\n{name}", fontsize="small")
        axes.set_ylabel("Stationarity index V")
    over_time.set(xlabel="Window", ylabel=f"One subject's {theme.losfc_label}")
    reach = 1.05 * losfc_scale(courses)["vmax"]
    over_time.set_ylim(-reach, reach)
    over_time.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    over_time.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_above(over_time, n_columns=1)
    return figure


def selection(distance: Floats, kept: Ints) -> Figure:
    """Draw the connections in order of their distance, and mark those that are kept.

    Parameters
    ----------
    distance : array of shape (connection,)
    kept : array of int

    Returns
    -------
    Figure
    """
    figure = new_figure()
    curve, matrix = figure.subplots(1, 2, width_ratios=[1.3, 1])
    ranks, ordered = np.arange(len(distance)) + 1, np.sort(distance)
    curve.plot(ranks, ordered, color="black")
    curve.axvspan(0, len(kept), color=PALE, label=f"Kept: {len(kept):,} of {len(distance):,}")
    curve.set(
        xlabel="Connections, by rank", ylabel="Within-class distance d", xlim=(0, len(distance))
    )
    curve.legend(loc="upper right")
    chosen = np.isin(np.arange(len(distance)), kept).astype(float)
    draw_matrix(
        matrix, squareform(chosen), "Region", "Kept connections, in black", cmap="Greys", vmin=0
    )
    return figure
