"""Bar charts of the top terms."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from quickbag._io.containers import Column
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag.inspect._top_terms import rank_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS = 200
MAX_PANELS_PER_ROW = 4
MAX_LABEL_LENGTH = 40


def plot_top_terms(
    vec: SklearnEstimator,
    model: SklearnEstimator = None,
    n: int = 10,
    docs: Column | None = None,
    *,
    labels: Iterable[object] | None = None,
) -> Figure:
    """Draw `top_terms` as a bar chart for each label, and return the matplotlib figure.

    `labels` selects the classes, topics, components or clusters to draw, up to 200. With stems and
    `docs`, the bars show surface forms.
    """
    from matplotlib import pyplot

    kind, table = rank_terms(vec, model, n, docs)
    all_labels = dict.fromkeys(table.label.tolist())
    labels = list(all_labels if labels is None else labels)
    if unknown_labels := [label for label in labels if label not in all_labels]:
        raise ValueError(
            f"labels has {unknown_labels[0]!r}, but the labels with a positive weight are "
            f"{list(all_labels)[:20]}."
        )
    if len(labels) > MAX_PANELS:
        raise ValueError(
            f"The plot would have {len(labels):,} panels, but the limit is {MAX_PANELS}. Select "
            "some with labels=."
        )
    max_weight = max((row.weight for row in table if row.label in labels), default=0)
    term_field = "surface_form" if "surface_form" in (table.dtype.names or ()) else "term"
    panel_row_count = math.ceil(len(labels) / MAX_PANELS_PER_ROW) or 1
    panel_column_count = math.ceil(len(labels) / panel_row_count) or 1
    bar_count = max((int((table.label == label).sum()) for label in labels), default=1)
    size = 4 * panel_column_count, (1 + bar_count / 4) * panel_row_count
    figure, panels = pyplot.subplots(
        panel_row_count, panel_column_count, figsize=size, squeeze=False, layout="constrained"
    )
    literal_text: dict[str, Any] = {"parse_math": False, "usetex": False}
    for i, (label, panel) in enumerate(zip(labels, panels.flat, strict=False)):
        rows = table[table.label == label]
        panel.barh(range(len(rows)), rows.weight, color=f"C{i}")
        panel.set_yticks(range(len(rows)), map(_format_label, rows[term_field]), **literal_text)
        panel.set_title(
            _format_label(label if kind == "class" else f"{kind} {label}"), **literal_text
        )
        panel.set(xlabel="weight", xlim=(0, 1.05 * max_weight), ylim=(bar_count - 0.4, -0.6))
        panel.spines[["top", "right"]].set_visible(False)
    for panel in panels.flat[len(labels) :]:
        panel.set_visible(False)
    return figure


def _format_label(term: object) -> str:
    """Return `term`, quoted if whitespace or a control character would be invisible."""
    label = str(term)
    label = label if label.isprintable() and label == label.strip() else repr(label)
    return truncate_label(label, MAX_LABEL_LENGTH)


def truncate_label(label: str, max_length: int) -> str:
    return label if len(label) <= max_length else label[: max_length - 1] + "…"
