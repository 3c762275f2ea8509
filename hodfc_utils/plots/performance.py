"""How well the classifiers do."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hodfc_utils.arrays import Floats, Ints
from hodfc_utils.evaluation.scoring import FALSE_POSITIVE_RATES
from hodfc_utils.plots.canvas import GREY, PALE, accuracy_axis, new_figure
from hodfc_utils.plots.shared import PROTOCOL_NAMES, theme

# (method, protocol) to a curve.
Curves = Mapping[tuple[str, str], Floats]


def accuracy_by_repeats(curves: Curves) -> Figure:
    """Draw balanced accuracy in groups of repeats. Repeats have no order, so no line joins them.

    Parameters
    ----------
    curves : dict
        For each (method, protocol), the result of ``Scorer.in_groups_of_repeats``.

    Returns
    -------
    Figure
    """
    figure, panels = _panel_per_protocol(curves)
    methods = list(dict.fromkeys(method for method, _ in curves))
    for (method, protocol), values in curves.items():
        aside = min(0.15, 0.7 / len(methods)) * (methods.index(method) - (len(methods) - 1) / 2)
        groups = np.arange(len(values)) + 1 + aside
        panels[protocol].plot(groups, values, ls="", markersize=3, **theme.method_looks(method))
    for axes in panels.values():
        accuracy_axis(axes)
        axes.set_xlabel("Group of repeats (in no order)")
        axes.xaxis.set_major_locator(MaxNLocator(11, integer=True, min_n_ticks=1))
    _method_legend(figure, len(panels))
    return figure


def roc_curves(curves: Curves) -> Figure:
    """Draw each method's ROC curve, with a panel for each protocol.

    Parameters
    ----------
    curves : dict
        For each (method, protocol), the result of ``Scorer.roc``.

    Returns
    -------
    Figure
    """
    figure, panels = _panel_per_protocol(curves, height=1.15)
    for (method, protocol), values in curves.items():
        false, true = np.r_[0, FALSE_POSITIVE_RATES], np.r_[0, values]
        panels[protocol].plot(
            false, true, markevery=0.25, markersize=3, **theme.method_looks(method)
        )
    for axes in panels.values():
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.6)
        axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    _method_legend(figure, len(panels))
    return figure


def accuracy_intervals(table: pd.DataFrame) -> Figure:
    """Draw each method's balanced accuracy, with its 95% interval.

    Parameters
    ----------
    table : DataFrame
        The result of ``Scorer.table``.

    Returns
    -------
    Figure
    """
    methods = list(dict.fromkeys(table["method"]))
    figure = new_figure(0.45 + 0.12 * len(methods), narrow=True)
    axes = figure.subplots()
    for protocol, rows in table.groupby("protocol"):
        colour, face, shift = (
            ("black", "black", -0.14) if protocol == "nested" else (GREY, "white", 0.14)
        )
        places = np.array([methods.index(method) for method in rows["method"]]) + shift
        axes.hlines(places, rows["ci_low"], rows["ci_high"], color=colour)
        label = PROTOCOL_NAMES[str(protocol)].capitalize()
        axes.plot(
            rows["balanced_accuracy"], places, "o", color=colour, markerfacecolor=face, label=label
        )
    axes.set_yticks(range(len(methods)), [theme.methods[method] for method in methods])
    axes.set_ylim(len(methods) - 0.5, -0.5)
    accuracy_axis(axes, "x")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def tuning_curve(settings: Floats, curve: Floats, best: int, choices: Ints, label: str) -> Figure:
    """Draw accuracy on everyone against a method's setting, above what the folds chose.

    Parameters
    ----------
    settings, curve : arrays of shape (setting,)
    best : int
        The index of the best setting on everyone.
    choices : array of shape (fold,)
        The index that each fold chose.
    label : str
        The name of the setting.

    Returns
    -------
    Figure
    """
    figure = new_figure(1.15, narrow=True)
    axes, chosen = figure.subplots(2, 1, sharex=True, height_ratios=[3, 1])
    axes.plot(settings, curve, ".-", color="black", markersize=2.5, linewidth=0.9)
    axes.axvline(settings[best], color=GREY, linestyle="--", linewidth=0.8)
    axes.set_title(f"Best on everyone: {settings[best]:g}")
    accuracy_axis(axes)
    counts = np.bincount(choices, minlength=len(settings))
    chosen.bar(
        settings,
        counts,
        0.9 * (settings[1] - settings[0]),
        color=PALE,
        edgecolor=GREY,
        linewidth=0.3,
    )
    chosen.set(xlabel=label, ylabel="Times\nchosen")
    chosen.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    chosen.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=settings[0] >= 1))
    figure.align_ylabels()
    return figure


def _panel_per_protocol(curves: Curves, height: float = 1.0) -> tuple[Figure, dict[str, Any]]:
    protocols = [name for name in PROTOCOL_NAMES if any(name == key[1] for key in curves)]
    figure = new_figure(height, narrow=len(protocols) == 1)
    panels = figure.subplots(1, len(protocols), sharey=True, squeeze=False)[0]
    if len(protocols) > 1:
        for axes, protocol in zip(panels, protocols, strict=True):
            axes.set_title(PROTOCOL_NAMES[protocol].capitalize())
    return figure, dict(zip(protocols, panels, strict=True))


def _method_legend(figure: Figure, n_panels: int) -> None:
    handles = [line for line in figure.axes[0].lines if line.get_marker() != "None"]
    labels = [str(line.get_label()) for line in handles]
    if n_panels > 1:
        figure.legend(handles, labels, loc="outside right center")
    else:
        figure.legend(handles, labels, loc="outside upper right", ncols=3)
