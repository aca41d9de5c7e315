"""Runs the benchmark matrix, and prints it worst first."""

import argparse
import json
import re
import statistics
import sys
import warnings
from dataclasses import asdict
from pathlib import Path

from benches import corpora, matrix, report
from benches.matrix import Measurement
from quickbag import _native
from quickbag._cli import timing

QUICK_CHARACTER_COUNT = 1_000_000
HEADLINE_MEAN_TARGET = 200
SECOND_THREAD_TARGET = 1.8


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benches", description=__doc__)
    add_argument = parser.add_argument
    add_argument(
        "corpus", nargs="*", help="text or .jsonl files with one document per line, optionally .gz"
    )
    add_argument(
        "--quick", action="store_true", help="one round on 1 MB of three corpora, without memory"
    )
    add_argument(
        "--only", default="", help="a regex for the 'group/name/corpus' of the rows to run"
    )
    add_argument("--rounds", type=int, default=3)
    add_argument(
        "--no-memory", action="store_true", help="measure memory only for cases with a memory limit"
    )
    add_argument("--level", default=_native.get_simd_level(), choices=_native.list_simd_levels())
    add_argument("--json", type=Path, help="also write the measurements to this file")
    return parser.parse_args()


def print_headline_summary(rows: list[Measurement]) -> None:
    speedups = {row.name: row.ratio for row in rows if row.group == "headline"}
    names = [name for name in speedups if f"{name}, {matrix.ONE_THREAD}" in speedups]
    if not names:
        return
    mean = statistics.geometric_mean(speedups[name] for name in names)
    one_thread_mean = statistics.geometric_mean(
        speedups[f"{name}, {matrix.ONE_THREAD}"] for name in names
    )
    print(f"\nHeadline geometric mean: {mean:.0f}× (target {HEADLINE_MEAN_TARGET}×)")
    print(f"Gain over one thread: {mean / one_thread_mean:.2f}× (target {SECOND_THREAD_TARGET}×)")


def main() -> int:
    args = parse_arguments()
    warnings.simplefilter("ignore")
    paths = args.corpus or corpora.get_default_paths()[: 3 if args.quick else None]
    character_count, round_count = (QUICK_CHARACTER_COUNT, 1) if args.quick else (None, args.rounds)
    rows: list[Measurement] = []
    for group, make_cases in matrix.GROUPS.items():
        for path in paths if group in matrix.ALL_CORPORA_GROUPS else paths[:1]:
            for index, case in enumerate(make_cases()):
                corpus_name = corpora.get_corpus_name(path)
                if case.applies_to(corpus_name) and re.search(
                    args.only, f"{group}/{case.name}/{corpus_name}"
                ):
                    measure_memory = not args.quick and (
                        bool(case.memory_limit) or not args.no_memory
                    )
                    case_id = matrix.CaseId(group, index, path, character_count, args.level)
                    rows += matrix.measure_case(case_id, round_count, measure_memory)
                    print(*report.format_row_with_targets(rows[-1]), sep="  ", file=sys.stderr)

    if args.json:
        args.json.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    rows.sort(key=lambda row: row.margin)
    print(timing.describe_machine(), end="\n\n")
    report.print_table(report.HEADER_WITH_TARGETS, map(report.format_row_with_targets, rows))
    print_headline_summary(rows)
    return int(any(row.is_equal is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
