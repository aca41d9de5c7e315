"""Benchmark corpora."""

import gzip
import json
import os
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

BUILTIN_CORPUS = "pydoc"


def get_default_paths() -> list[str]:
    """Return the corpora in the directory QUICKBAG_CORPORA, IMDB first, or else Python's help."""
    directory = os.environ.get("QUICKBAG_CORPORA")
    paths = sorted(map(str, Path(directory).glob("*.jsonl.gz"))) if directory else []
    return sorted(paths, key=lambda path: get_corpus_name(path) != "imdb") or [BUILTIN_CORPUS]


def get_corpus_name(path: str) -> str:
    return Path(path).name.partition(".")[0]


@cache
def load_corpus(path: str, character_count: int | None = None) -> list[str]:
    """Return one document per line of `path`, parsed as JSON if the name contains ``.jsonl``.

    If `character_count` is given, return an evenly spaced sample of about that size.
    """
    if path == BUILTIN_CORPUS:
        docs = [paragraph for topic in topics.values() for paragraph in topic.split("\n\n")]
    else:
        with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
            docs = [json.loads(line) if ".jsonl" in path else line[:-1] for line in lines]
    step = sum(map(len, docs)) // character_count if character_count else 1
    return docs[:: max(step, 1)]


def replicate_corpus(docs: list[str], copy_count: int) -> list[str]:
    """Return `copy_count` copies of `docs`. Each rewrites tokens with a "y" into new terms."""
    return [
        doc.replace("y", f"y{copy_index or ''}") for copy_index in range(copy_count) for doc in docs
    ]
