"""Prints the tables of docs/performance.md: ``python -m benches.summary ROWS.json``."""

import json
import statistics
import sys
from pathlib import Path

from benches import matrix, report
from benches.matrix import Measurement


def main(path: str) -> None:
    rows = [Measurement(**row) for row in json.loads(Path(path).read_text())]
    for group in matrix.GROUPS:
        print(f"\n{group}\n")
        group_rows = [row for row in rows if row.group == group]
        if group in matrix.FIRST_CORPUS_GROUPS:
            report.print_table(report.HEADER, map(report.format_row, group_rows))
            continue
        jobs: dict[tuple[str, str], list[Measurement]] = {}
        for row in sorted(group_rows, key=lambda row: row.ratio):
            jobs.setdefault((row.name, row.baseline), []).append(row)
        header = ["Job", "Baseline", "Worst", "Median", "Best"]
        report.print_table(header, map(_summarize_corpora, jobs.values()))


def _summarize_corpora(rows: list[Measurement]) -> list[str]:
    """Return the table cells for one case. `rows` has one entry per corpus, sorted by ratio."""
    worst, best = (f"{row.ratio:.3g}× ({row.corpus})" for row in (rows[0], rows[-1]))
    median = f"{statistics.median(row.ratio for row in rows):.3g}×"
    return [f"`{rows[0].name}`", rows[0].baseline, worst, median, best]


if __name__ == "__main__":
    main(*sys.argv[1:])
