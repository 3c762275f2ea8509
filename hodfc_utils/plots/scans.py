"""Scans and the people they come from."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hodfc_utils.arrays import Floats
from hodfc_utils.cohort.model import Slices
from hodfc_utils.cohort.scan_table import NOT_IN_SPACE
from hodfc_utils.plots.brain import coordinates, draw_brain
from hodfc_utils.plots.canvas import GREY, draw_groups, legend_above, new_figure

QUALITY = {
    "age": "Age (years)",
    "mean_fd": "Mean framewise displacement (mm)",
    "translation_mm": "Largest translation (mm)",
    "duration_s": "Duration before cutting (s)",
    "coverage": "Share of the atlas covered",
    "interpolated": "Share of volumes interpolated",
}
N_TRACES, N_IMAGES = 5, 6


def draw_traces(axes: Axes, series: Floats, tr: float) -> tuple[list[int], Floats]:
    """Draw a few regions one above the other, and return which ones and their colours."""
    shown = np.unique(np.linspace(0, series.shape[1] - 1, N_TRACES).astype(int)).tolist()
    colours = mpl.colormaps[mpl.rcParams["image.cmap"]](np.linspace(0, 0.8, len(shown)))
    seconds = np.arange(len(series)) * tr
    for row, (region, colour) in enumerate(zip(shown, colours, strict=True)):
        signal = series[:, region] - series[:, region].mean()
        axes.plot(seconds, signal / np.ptp(signal) - row, color=colour, linewidth=0.8)
    axes.set(xlabel="Time (s)", xlim=(0, len(series) * tr), yticks=[])
    axes.spines["left"].set_visible(False)
    return shown, colours


def regions_to_series(series: Floats, tr: float, regions: pd.DataFrame) -> Figure:
    """Draw where a few regions lie, and their signals.

    Parameters
    ----------
    series : array of shape (volume, region)
    tr : float
        The repetition time, in seconds.
    regions : DataFrame
        As in `Cohort`. Without coordinates, there is no brain to draw on.

    Returns
    -------
    Figure
    """
    figure, places = new_figure(), coordinates(regions)
    panels = figure.subplots(1, 1 if places is None else 2, squeeze=False)[0]
    shown, colours = draw_traces(panels[-1], series, tr)
    panels[-1].set_yticks(-np.arange(len(shown)), regions["name"].iloc[shown])
    panels[-1].tick_params(axis="y", length=0)
    panels[-1].set_title("Mean BOLD signal of a region (scaled)")
    if places is not None:
        node_colours, sizes = np.tile([0.7, 0.7, 0.7, 1], (len(places), 1)), np.full(len(places), 6)
        node_colours[shown], sizes[shown] = colours, 45
        panels[0].set_title(f"The atlas's {len(places)} regions")
        draw_brain(panels[0], places, node_colours, sizes, "xz")
    return figure


def before_and_after(raw: Floats, clean: Floats, tr: float) -> Figure:
    """Draw a scan as it was read and as it is analysed, with the spectrum of each.

    Parameters
    ----------
    raw, clean : arrays of shape (volume, region)
    tr : float
        The repetition time, in seconds.

    Returns
    -------
    Figure
    """
    figure = new_figure(0.9)
    *carpets, power = figure.subplots(1, 3)
    for axes, series, title in zip(carpets, (raw, clean), ("As read", "As analysed"), strict=True):
        scaled = (series - series.mean(axis=0)) / series.std(axis=0)
        extent = (0, len(series) * tr, series.shape[1] + 0.5, 0.5)
        image = axes.imshow(
            scaled.T, aspect="auto", cmap="gray", vmin=-2.5, vmax=2.5, extent=extent
        )
        axes.set(title=title, xlabel="Time (s)", ylabel="Region")
    figure.colorbar(image, ax=carpets[1], label="Signal (z)")
    for series, look in ((raw, {"color": GREY, "linestyle": "--"}), (clean, {"color": "black"})):
        spectra = np.abs(np.fft.rfft(series - series.mean(axis=0), len(raw), axis=0)) ** 2
        shares = 100 * (spectra / spectra.sum(axis=0)).mean(axis=1)
        label = "As read" if series is raw else "As analysed"
        power.plot(np.fft.rfftfreq(len(raw), tr), shares, label=label, **look)
    power.set(xlabel="Frequency (Hz)", ylabel="Share of power (%)")
    legend_above(power)
    return figure


def quality(people: pd.DataFrame) -> Figure:
    """Draw age, motion and the other measures of quality that vary, by group.

    Parameters
    ----------
    people : DataFrame
        The included subjects.

    Returns
    -------
    Figure
    """
    varying = [name for name in QUALITY if name in people and people[name].nunique() > 1]
    known = varying or ["duration_s"]
    figure = new_figure(narrow=len(known) <= 2)
    for axes, name in zip(figure.subplots(1, len(known), squeeze=False)[0], known, strict=True):
        groups = (people[name][people["group"] == group] for group in ("patient", "control"))
        draw_groups(axes, [values.to_numpy(dtype=float) for values in groups])
        axes.set_ylabel(QUALITY[name])
        if len(known) > 4:
            axes.tick_params(axis="x", labelrotation=30)
    return figure


def worst_fits(slices: Slices, people: pd.DataFrame, with_ids: bool = False) -> Figure:
    """Draw the images that fit the atlas worst, under its outline.

    Parameters
    ----------
    slices : Slices
        As the source of a cohort of images has them.
    people : DataFrame
        Everyone, as in ``subjects.csv``. Those who are left out get half of the columns at most.
    with_ids : bool
        Whether to name each person.

    Returns
    -------
    Figure
    """
    people = people[people["scan_id"].isin(slices.scans)]
    people = people.sort_values(["offset_mm", "coverage"], ascending=[False, True])
    misplaced = people[people["reason"].str.startswith(NOT_IN_SPACE)].head(N_IMAGES // 2)
    shown = pd.concat([misplaced, people[people["included"]]]).head(N_IMAGES)
    figure = new_figure(1.55, narrow=len(shown) <= N_IMAGES // 2)
    panels = figure.subplots(3, len(shown), squeeze=False)
    for column, (_, person) in zip(panels.T, shown.iterrows(), strict=True):
        pictures = slices.scans[person["scan_id"]].astype(float)
        for axes, picture, atlas in zip(column, pictures, slices.atlas, strict=True):
            axes.imshow(picture, cmap="gray", vmin=0, vmax=1.2, origin="lower")
            axes.contour(atlas, [0.5], colors="#E69F00", linewidths=0.6)
            axes.set(xticks=[], yticks=[])
        lines = [str(person["participant_id"]).replace("$", r"\$")] if with_ids else []
        lines += ["Included" if person["included"] else "Left out"]
        lines += [f"Covers {person['coverage']:.0%}"]
        if np.isfinite(person["offset_mm"]):
            lines += [f"{person['offset_mm']:.0f} mm off"]
        column[0].set_title("\n".join(lines))
    for axes, view in zip(panels[:, 0], ("Sagittal", "Coronal", "Axial"), strict=True):
        axes.set_ylabel(view)
    return figure
