"""Graphs of windows, and the road from a scan to their features."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.distance import squareform

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.plots.canvas import (
    GREY,
    add_colour_bar,
    draw_matrix,
    feature_label,
    new_figure,
    scale_of,
    without_diagonal,
)
from hodfc_utils.plots.connectivity import draw_nodes, losfc_scale
from hodfc_utils.plots.scans import draw_traces
from hodfc_utils.plots.shared import theme

if TYPE_CHECKING:
    from networkx import Graph

MOST_NUMBERED = 24


def draw_graph(axes: Axes, graph: "Graph", colour: str = "0.25", size: float = 170) -> None:
    """Draw the windows clockwise from the top. A stronger edge is thicker."""
    import networkx as nx

    n = len(graph)
    angles = 2 * np.pi * np.arange(n) / n
    places = dict(enumerate(np.column_stack([np.sin(angles), np.cos(angles)])))
    crowding = min(1, 12 / n)
    widths = [2 * crowding * weight**2 for *_, weight in graph.edges(data="weight")]
    nx.draw_networkx_edges(graph, places, ax=axes, width=widths, edge_color=GREY, alpha=0.8)
    nx.draw_networkx_nodes(
        graph, places, ax=axes, node_color=colour, node_size=size * crowding**1.2, linewidths=0
    )
    if n <= MOST_NUMBERED and size * crowding > 60:
        for node, (x, y) in places.items():
            axes.text(
                x,
                y,
                str(node + 1),
                color="white",
                fontsize="x-small",
                ha="center",
                va="center_baseline",
            )
    axes.set(aspect="equal", xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
    axes.set_axis_off()


def window_graph(graph: "Graph") -> Figure:
    """Draw a graph of windows, which run clockwise from the top.

    Parameters
    ----------
    graph : networkx.Graph

    Returns
    -------
    Figure
    """
    figure = new_figure(narrow=True)
    draw_graph(figure.subplots(), graph)
    return figure


def group_graphs(graphs: Sequence["Graph"]) -> Figure:
    """Draw one patient's graph of windows beside one control's.

    Parameters
    ----------
    graphs : list of two networkx.Graph

    Returns
    -------
    Figure
    """
    figure = new_figure()
    looks = zip(figure.subplots(1, 2), graphs, theme.group_names, theme.group_colours, strict=True)
    for axes, graph, name, colour in looks:
        draw_graph(axes, graph, colour)
        axes.set_title(f"{name}: one subject, {graph.number_of_edges()} edges")
    return figure


def nodes_to_graph(nodes: Floats, hodfc: Floats, threshold: float, graph: "Graph") -> Figure:
    """Draw one subject's way from their nodes, through HodFC, to their graph.

    Parameters
    ----------
    nodes : array of shape (window, kept connection)
    hodfc : array of shape (window, window)
    threshold : float
    graph : networkx.Graph

    Returns
    -------
    Figure
    """
    figure, values = new_figure(1.7), without_diagonal(hodfc)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=[1, 1.6]).flat
    rows, (whole, cut, drawing) = top.subplots(), bottom.subplots(1, 3)
    top.colorbar(draw_nodes(rows, nodes), label=theme.losfc_label, pad=0.01, aspect=10)
    rows.set_title("Nodes: each window's kept connections")
    draw_matrix(whole, values, "Window", "HodFC", **scale_of(values))
    above = np.where(values > threshold, values, np.nan)
    image = draw_matrix(cut, above, "Window", f"Above δ = {threshold:.2f}", **scale_of(values))
    add_colour_bar(image, cut, theme.hodfc_label)
    draw_graph(drawing, graph, size=130)
    drawing.set_title("Graph")
    return figure


def pipeline(
    series: Floats,
    tr: float,
    losfc: Floats,
    kept: Ints,
    hodfc: Floats,
    graph: "Graph",
    z: pd.Series,
) -> Figure:
    """Draw one subject at every step of the method.

    Parameters
    ----------
    series : array of shape (volume, region)
    tr : float
        The repetition time, in seconds.
    losfc : array of shape (window, connection)
    kept : array of int
    hodfc : array of shape (window, window)
    graph : networkx.Graph
    z : Series
        Their features by name, as z-scores in the cohort.

    Returns
    -------
    Figure
    """
    figure = new_figure(1.7)
    traces, low, chosen, high, drawing, bars = figure.subplots(2, 3).flat
    draw_traces(traces, series, tr)
    traces.set(title="1. Region time series", ylabel="Regions", box_aspect=1)
    image = draw_matrix(
        low,
        squareform(losfc[0]),
        "Region",
        f"2. LosFC, in {len(losfc)} windows",
        **losfc_scale(losfc),
    )
    add_colour_bar(image, low, theme.losfc_label)
    mask = squareform(np.isin(np.arange(losfc.shape[1]), kept).astype(float))
    draw_matrix(chosen, mask, "Region", "3. Kept connections", cmap="Greys", vmin=0)
    image = draw_matrix(high, without_diagonal(hodfc), "Window", "4. HodFC")
    add_colour_bar(image, high, theme.hodfc_label)
    draw_graph(drawing, graph, size=110)
    drawing.set_title("5. Graph of windows")
    bars.barh([feature_label(name) for name in z.index], z, color=GREY)
    bars.axvline(0, color="black", linewidth=0.6)
    bars.set(title="6. Features, for the SVM", xlabel="z-score in the cohort")
    bars.set_ylim(len(z) - 0.4, -0.6)
    return figure
