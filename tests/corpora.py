"""Test corpora: Python's help text, and the files in the directory QUICKBAG_CORPORA."""

import gzip
import json
import os
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

import pytest

TOPICS = list(topics.values())
PARAGRAPHS = [paragraph for topic in TOPICS for paragraph in topic.split("\n\n")]


def get_corpus_path(name):
    directory = os.environ.get("QUICKBAG_CORPORA")
    if not directory or not Path(directory, name).exists():
        pytest.skip(f"needs {name} in the directory that QUICKBAG_CORPORA names")
    return Path(directory, name)


@cache
def load_corpus(name):
    with gzip.open(get_corpus_path(f"{name}.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]
