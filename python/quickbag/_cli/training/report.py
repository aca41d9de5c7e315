"""The report on the held-out rows."""

import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quickbag._cli.messages import escape_controls
from quickbag._cli.training.examples import Examples

PRINTED_TERM_COUNT = 6
MAX_PRINTED_LABEL_LENGTH = 40

type TermWeights = dict[str, dict[str, float]]
"""The strongest terms of each label."""


@dataclass(frozen=True, kw_only=True)
class ClassReport:
    label: str
    rows: int
    held_out_rows: int
    precision: float | None
    """None if no held-out row was given this label."""
    recall: float | None
    """None if the class has no held-out row."""
    predictions: dict[str, int]
    """The labels that its held-out rows were given, with their counts."""
    terms: dict[str, float]
    """The strongest terms first, with their weights."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """The fields are the keys of --json."""

    rows: int
    held_out_rows: int
    accuracy: float
    majority_label: str
    majority_accuracy: float
    macro_f1: float
    """The mean F1 score of the classes that have held-out rows."""
    classes: list[ClassReport]
    """The largest class first."""


def make_report(
    examples: Examples, held_out: Examples, predicted: NDArray[np.int32], terms: TermWeights
) -> Report:
    """Return the scores of `predicted` on `held_out`, which is part of `examples`."""
    labels, row_counts = examples.classes, examples.count_classes()
    confusion = np.zeros((len(labels), len(labels)), np.int32)
    np.add.at(confusion, (held_out.targets, predicted), 1)
    correct, actual_counts, given_counts = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    order = np.argsort(-row_counts, kind="stable")
    is_tested = actual_counts > 0
    return Report(
        rows=len(examples.targets),
        held_out_rows=len(predicted),
        accuracy=float(correct.sum() / len(predicted)),
        majority_label=labels[order[0]],
        majority_accuracy=float(actual_counts[order[0]] / len(predicted)),
        macro_f1=float(np.mean(2 * correct[is_tested] / (actual_counts + given_counts)[is_tested])),
        classes=[
            ClassReport(
                label=labels[i],
                rows=int(row_counts[i]),
                held_out_rows=int(actual_counts[i]),
                precision=float(correct[i] / given_counts[i]) if given_counts[i] else None,
                recall=float(correct[i] / actual_counts[i]) if actual_counts[i] else None,
                predictions={labels[j]: int(confusion[i, j]) for j in np.flatnonzero(confusion[i])},
                terms=terms.get(labels[i], {}),
            )
            for i in order
        ],
    )


def format_report(report: Report) -> str:
    """Return `report` as text for a terminal."""
    labels = [escape_controls(each.label[:MAX_PRINTED_LABEL_LENGTH]) for each in report.classes]
    width = max(map(_measure_width, ["class", *labels]))
    lines = [
        f"{report.rows:,} rows in {len(labels):,} classes; {report.held_out_rows:,} held out",
        f"accuracy {report.accuracy:.3f}; always answering {report.majority_label!r} gives "
        f"{report.majority_accuracy:.3f}; macro F1 {report.macro_f1:.3f}",
        "",
        f"{'class':{width}}  held out  precision  recall  strongest terms",
    ]
    for label, each in zip(labels, report.classes, strict=True):
        precision, recall = (
            "-" if value is None else f"{value:.3f}" for value in (each.precision, each.recall)
        )
        terms = escape_controls(", ".join(list(each.terms)[:PRINTED_TERM_COUNT]))
        padding = " " * (width - _measure_width(label))
        lines.append(
            f"{label}{padding}  {each.held_out_rows:8,}  {precision:>9}  {recall:>6}  {terms}"
        )
    return "\n".join(lines)


def _measure_width(text: str) -> int:
    """Return the number of terminal cells that `text` occupies."""
    spacing = (char for char in text if unicodedata.category(char) != "Mn")
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)
