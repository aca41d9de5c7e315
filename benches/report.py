"""Markdown tables of measurements."""

from collections.abc import Iterable

from benches.matrix import Measurement

HEADER = ["Job", "Corpus", "ms", "Speedup", "Peak MB", "Notes"]
HEADER_WITH_TARGETS = [*HEADER, "Target", "Memory limit MB", "Status"]


def format_row(row: Measurement) -> list[str]:
    memory = "" if row.peak_bytes is None else f"{row.peak_bytes / 1e6:,.0f}"
    notes = [f"{name} {ratio:.1f}×" for name, ratio in row.peers.items()]
    if row.serial_fraction is not None:
        notes.append(f"{row.serial_fraction:.0%} serial")
    if row.is_equal is False:
        notes.append("DIFFERENT RESULT")
    return [
        f"`{row.name}`",
        row.corpus,
        f"{row.seconds * 1e3:,.{1 if row.seconds > 1e-3 else 3}f}",
        f"{row.ratio:.3g}× {row.baseline}",
        memory,
        ", ".join(notes),
    ]


def format_row_with_targets(row: Measurement) -> list[str]:
    memory_limit = f"{row.memory_limit / 1e6:,.0f}" if row.memory_limit else ""
    status = "met" if row.margin >= 1 else "missed"
    return [*format_row(row), f"{row.target:.3g}×", memory_limit, status]


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    """Print a Markdown table, without the columns that are empty in all `rows`."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    for cells in zip(*((title, "---", *values) for title, *values in columns), strict=True):
        print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|")
