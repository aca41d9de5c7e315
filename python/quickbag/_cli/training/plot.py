"""Draws a report's confusion matrix and terms."""

import math
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from quickbag._cli.messages import escape_controls, print_message
from quickbag._cli.training.report import ClassReport, Report
from quickbag.inspect._plot import truncate_label

MAX_CLASS_COUNT = 12
MAX_LABEL_LENGTH = 24
MAX_HORIZONTAL_LENGTH = 4
PANEL_INCHES = 3.2
DEFAULT_FONT = "DejaVu Sans"


def get_image_format(path: Path) -> str:
    """Return the format that the suffix of `path` names, or raise an error."""
    image_format = path.suffix.lower().removeprefix(".")
    if image_format not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"--plot must name an image, such as a .png, .svg or .pdf; got {path}.")
    return image_format


def draw_report(report: Report, path: Path, image_format: str) -> None:
    """Write the image of the largest classes of `report` to `path`."""
    classes = report.classes[:MAX_CLASS_COUNT]
    text = "".join(_shorten_label(name) for each in classes for name in (each.label, *each.terms))
    style: dict[Any, object] = {
        "font.family": _select_fonts(text),
        "text.parse_math": False,
        "text.usetex": False,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        row_count = math.ceil(len(classes) / 4)
        column_count = math.ceil(len(classes) / row_count)
        widths = [max(1.3, 0.85 * row_count), column_count]
        size = PANEL_INCHES * sum(widths), PANEL_INCHES * row_count + 0.7
        figure = Figure(size, layout="constrained")
        title = f"Accuracy {report.accuracy:.3f} on {report.held_out_rows:,} held-out rows"
        if len(classes) < len(report.classes):
            title += f"; the {len(classes)} largest of {len(report.classes):,} classes"
        figure.suptitle(title)
        left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=widths)[0]
        _draw_confusion(left.subplots(), classes)
        max_weight = max((weight for each in classes for weight in each.terms.values()), default=1)
        for index, each in enumerate(classes, 1):
            _draw_terms(right.add_subplot(row_count, column_count, index), each, max_weight)
        right.supxlabel("weight of the term", fontsize="medium")
        figure.savefig(path, format=image_format, dpi=120)


def _draw_confusion(axes: Axes, classes: list[ClassReport]) -> None:
    labels = [_shorten_label(each.label) for each in classes]
    counts = np.array([[row.predictions.get(each.label, 0) for each in classes] for row in classes])
    totals = np.array([[each.held_out_rows] for each in classes])
    other_counts = totals - counts.sum(axis=1, keepdims=True)
    predicted_labels = labels
    if other_counts.any():
        counts, predicted_labels = np.hstack([counts, other_counts]), [*labels, "(others)"]
    # Each row has its own scale, so that a small class is visible.
    fractions = counts / totals.clip(1)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        color = "white" if fractions[row, column] > 0.5 else "black" if count else "lightgray"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=color, size="small")
    angle = 45 if max(map(len, labels)) > MAX_HORIZONTAL_LENGTH else 0
    axes.set_xticks(range(counts.shape[1]), predicted_labels, rotation=angle, rotation_mode="xtick")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="predicted label", ylabel="true label")


def _draw_terms(axes: Axes, report: ClassReport, max_weight: float) -> None:
    axes.barh(range(len(report.terms)), list(report.terms.values()))
    axes.set_yticks(range(len(report.terms)), map(_shorten_label, report.terms))
    axes.set(title=_shorten_label(report.label), xlim=(0, 1.05 * max_weight))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def _shorten_label(label: str) -> str:
    return truncate_label(escape_controls(label), MAX_LABEL_LENGTH)


def _select_fonts(text: str) -> list[str]:
    """Return the default font, and installed ones for the characters of `text` that it lacks."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    ]
    missing, names = set(map(ord, text)), []
    for font in sorted(
        fonts, key=lambda font: (font.name != DEFAULT_FONT, "Sans" not in font.name)
    ):
        if covered := missing & font_manager.get_font(font.fname).get_charmap().keys():
            names.append(font.name)
            missing -= covered
        if not missing:
            break
    else:
        sample = "".join(map(chr, sorted(missing)[:10]))
        print_message(f"warning: --plot shows boxes, because no installed font has {sample!r}.")
    return list(dict.fromkeys([DEFAULT_FONT, *names]))
