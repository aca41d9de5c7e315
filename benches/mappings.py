"""Times DictVectorizer and FeatureHasher beside scikit-learn's: ``python -m benches.mappings``."""

import argparse
import random
import re
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import quickbag
from benches import corpora, report
from benches.case import (
    QUICKBAG,
    SKLEARN,
    Case,
    make_comparison,
    prepare_fit,
    prepare_fit_transform,
    prepare_transform,
)
from quickbag._cli import timing

type Rows = list[dict[Any, Any]]

CHARACTER_COUNT = 1_000_000
METHODS = {
    "fit": prepare_fit,
    "fit_transform": prepare_fit_transform,
    "transform": prepare_transform,
}


def make_word_counts(docs: list[str]) -> Rows:
    return [Counter(doc.split()) for doc in docs]


def make_word_lists(docs: list[str]) -> Rows:
    return [{"word": doc.split()} for doc in docs]


def make_tagger_features(docs: list[str]) -> Rows:
    """Return a row for each token, as a part-of-speech tagger would."""
    return [
        {"word": word, "suffix": word[-2:], "previous": previous, "is_title": word.istitle()}
        for doc in docs[::3]
        for previous, word in pairwise(doc.split())
    ]


def make_table_records(docs: list[str]) -> Rows:
    """Return rows of ten categories and ten floats, as ``DataFrame.to_dict("records")`` would."""
    generator, categories = random.Random(0), [f"category {index}" for index in range(50)]
    names = [f"column_{index}" for index in range(20)]
    return [
        {
            n: generator.choice(categories) if i % 2 else generator.random()
            for i, n in enumerate(names)
        }
        for _ in range(10_000)
    ]


WORKLOADS: dict[str, tuple[float, Callable[[list[str]], Rows]]] = {
    "word counts": (8, make_word_counts),
    "word lists": (8, make_word_lists),
    "tagger features": (8, make_tagger_features),
    "table records": (8, make_table_records),
    "1 row": (1, lambda docs: make_tagger_features(docs[:30])[:1]),
    "100 rows": (1, lambda docs: make_tagger_features(docs[:300])[:100]),
    "integer keys": (1, lambda docs: [Counter(map(len, doc.split())) for doc in docs]),
    "sets": (1, lambda docs: [{"word": set(doc.split())} for doc in docs]),
}


def iter_cases(paths: list[str], pattern: str) -> Iterator[tuple[Case, Any]]:
    """Yield each case with its input. DictVectorizer runs on the first corpus only."""
    for name, (target, make_rows) in WORKLOADS.items():
        if re.search(pattern, f"DictVectorizer, {name}"):
            rows = make_rows(corpora.load_corpus(paths[0], CHARACTER_COUNT))
            for method, prepare in METHODS.items():
                label = f"DictVectorizer, {name}, {method}"
                yield make_comparison(label, target, "DictVectorizer", prepare), rows
    for path in paths:
        if re.search(pattern, label := f"FeatureHasher, {corpora.get_corpus_name(path)}"):
            case = make_comparison(
                label, 10, "FeatureHasher", prepare_transform, input_type="string"
            )
            yield case, [doc.split() for doc in corpora.load_corpus(path, 4 * CHARACTER_COUNT)]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benches.mappings", description=__doc__)
    parser.add_argument("corpus", nargs="*", default=corpora.get_default_paths())
    parser.add_argument("--only", default="", help="a regex for the classes and inputs to run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    quickbag.set_config(n_threads=args.threads)
    rows = []
    for case, data in iter_cases(args.corpus, args.only):
        calls = {SKLEARN: case.baseline(data), QUICKBAG: case.candidate(data)}
        if case.expected and not timing.is_same_matrix(calls[QUICKBAG](), calls[SKLEARN]()):
            print(f"{case.name}: the matrices differ.", file=sys.stderr)
            return 1
        times = timing.time_interleaved(calls, args.rounds)
        ratio = timing.compute_median_ratio(times[SKLEARN], times[QUICKBAG])
        milliseconds = 1e3 * statistics.median(times[QUICKBAG])
        rows.append([case.name, f"{milliseconds:.3f}", f"{ratio:.1f}×", f"{case.target:g}×"])
    print(timing.describe_machine(), end="\n\n")
    report.print_table(["Case", "ms", "Speedup", "Target"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
