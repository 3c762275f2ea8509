"""Square matrices of regions or of windows, side by side."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from hodfc_utils.arrays import Floats
from hodfc_utils.plots.canvas import (
    DIFFERENCES,
    add_colour_bar,
    centred_scale,
    draw_matrix,
    new_figure,
    scale_of,
    without_diagonal,
)
from hodfc_utils.plots.shared import theme

Scale = Callable[[Floats], dict[str, Any]]


def matrix_row(
    values: Floats, unit: str, label: str, titles: Sequence[str] = ("",), scale: Scale = scale_of
) -> Figure:
    """Draw one matrix, or several on one colour scale.

    Parameters
    ----------
    values : array of shape (n, n) or (matrix, n, n)
    unit : str
        What a row is, such as a region or a window.
    label : str
        The label of the colour bar.
    titles : list of str
        One for each matrix.
    scale : callable
        From the values to their colour scale, as `centred_scale`. By default, their range.

    Returns
    -------
    Figure
    """
    values = values.reshape(-1, *values.shape[-2:])
    figure = new_figure(0.85 if len(values) > 2 else 1, narrow=len(values) == 1)
    _draw(figure.subplots(1, len(values), squeeze=False)[0], values, unit, label, titles, scale)
    return figure


def group_matrices(means: Floats, unit: str, label: str, scale: Scale = scale_of) -> Figure:
    """Draw the patients' and the controls' mean matrix, and their difference on its own scale.

    Parameters
    ----------
    means : array of shape (2, n, n)
    unit : str
        What a row is, such as a region or a window.
    label : str
        The label of the colour bar.
    scale : callable
        From the values to their colour scale, as `centred_scale`. By default, their range.

    Returns
    -------
    Figure
    """
    height = 1.0 if unit == "Region" and theme.networks else 0.85
    figure, of_gap = new_figure(height), partial(centred_scale, colours=DIFFERENCES)
    panels, gap = figure.subplots(1, 3), means[:1] - means[1:]
    _draw(panels[:2], means, unit, label, theme.group_names, scale)
    _draw(panels[2:], gap, unit, "Difference in r", [" − ".join(theme.group_names)], of_gap)
    return figure


def _draw(
    panels: Any, values: Floats, unit: str, label: str, titles: Sequence[str], scale: Scale
) -> None:
    values = without_diagonal(values)
    for axes, matrix, title in zip(panels, values, titles, strict=True):
        image = draw_matrix(axes, matrix, unit, title, **scale(values))
    add_colour_bar(image, panels[-1], label)
