"""Times `Predictor` beside scikit-learn's pickled pipeline and, if it is installed, fastText.

Run ``python -m benches.predict``. It needs IMDB and its labels in ``QUICKBAG_CORPORA``. Each side
predicts labels with a bigram model of those reviews.
"""

import argparse
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

import quickbag
from benches.case import QUICKBAG, SKLEARN
from benches.corpora import load_corpus
from quickbag._cli.timing import Call, compute_median_ratio, describe_machine, time_interleaved

FASTTEXT = "fastText"
SENTENCE_COUNT = 500
SENTENCE_LENGTH = 12
FILE_NAMES = {QUICKBAG: "model.qb", SKLEARN: "model.pickle", FASTTEXT: "model.bin"}
FIRST_PREDICTIONS = {
    QUICKBAG: "import quickbag; quickbag.Predictor({path!r}).predict([{text!r}])",
    SKLEARN: "import pickle; pickle.load(open({path!r}, 'rb')).predict([{text!r}])",
    FASTTEXT: "import fasttext; fasttext.load_model({path!r}).predict([{text!r}])",
}


def train_models(docs: list[str], labels: list[str], directory: Path, min_df: int) -> None:
    vectorizer = quickbag.TfidfVectorizer(ngram_range=(1, 2), min_df=min_df)
    classifier = SGDClassifier("log_loss", alpha=1e-5, random_state=0)
    classifier.fit(vectorizer.fit_transform(docs), labels)
    quickbag.save(make_pipeline(vectorizer, classifier), directory / FILE_NAMES[QUICKBAG])
    pipeline = make_pipeline(vectorizer.to_sklearn(), classifier)
    (directory / FILE_NAMES[SKLEARN]).write_bytes(pickle.dumps(pipeline))
    if find_spec("fasttext"):
        lines = (f"__label__{label} {doc}\n" for doc, label in zip(docs, labels, strict=True))
        (directory / "train.txt").write_text("".join(lines), "utf-8")
        # Ten dimensions, a tenth of its default, make it predict faster.
        model = import_module("fasttext").train_supervised(
            str(directory / "train.txt"), wordNgrams=2, dim=10, epoch=1, verbose=0
        )
        model.save_model(str(directory / FILE_NAMES[FASTTEXT]))


def load_models(directory: Path) -> dict[str, Any]:
    models = {
        QUICKBAG: quickbag.Predictor(directory / FILE_NAMES[QUICKBAG]),
        SKLEARN: pickle.loads((directory / FILE_NAMES[SKLEARN]).read_bytes()),
    }
    if find_spec("fasttext"):
        path = str(directory / FILE_NAMES[FASTTEXT])
        models[FASTTEXT] = import_module("fasttext").load_model(path)
    return models


def predict_each(predict: Callable[[list[str]], object], batches: list[list[str]]) -> None:
    for batch in batches:
        predict(batch)


def print_row(job: str, target: int, calls: Mapping[str, Call], divisor: int = 1) -> None:
    seconds = time_interleaved(calls, 3)
    cells = [
        f"{name} {statistics.median(times) / divisor * 1e6:,.1f} µs"
        + f" ({compute_median_ratio(times, seconds[QUICKBAG]):.1f}×)" * (name != QUICKBAG)
        for name, times in seconds.items()
    ]
    print(f"{job} (target {target}×): {'; '.join(cells)}", flush=True)


def compare_models(docs: list[str], directory: Path) -> None:
    models = load_models(directory)
    probabilities = (models[name].predict_proba(docs[::25]) for name in (QUICKBAG, SKLEARN))
    np.testing.assert_allclose(*probabilities, rtol=0, atol=1e-9)  # type: ignore[call-overload]
    # Each call gets another sentence, so most of its terms are not in the nearest caches.
    texts = [" ".join(doc.split()[:SENTENCE_LENGTH]) for doc in docs[:SENTENCE_COUNT]]
    for method in ("predict", "predict_proba"):
        calls: dict[str, Call] = {
            name: partial(predict_each, getattr(model, method), [[text] for text in texts])
            for name, model in models.items()
            if hasattr(model, method)
        }
        print_row(f"One sentence, {method}", 100, calls, len(texts))
    calls = {name: partial(model.predict, docs) for name, model in models.items()}
    print_row(f"{len(docs):,} reviews", 150, calls)

    def run_process(name: str) -> None:
        code = FIRST_PREDICTIONS[name].format(path=str(directory / FILE_NAMES[name]), text=texts[0])
        subprocess.run([sys.executable, "-c", code], check=True)

    print_row("Process start to first prediction", 5, {n: partial(run_process, n) for n in models})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--min-df", type=int, default=2)
    parser.add_argument("--models", type=Path, help="a directory that keeps the trained models")
    arguments, corpora = parser.parse_args(), Path(os.environ["QUICKBAG_CORPORA"])
    docs = load_corpus(str(corpora / "imdb.jsonl.gz"))
    print(describe_machine())
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = arguments.models or Path(temporary_directory)
        if not (directory / FILE_NAMES[SKLEARN]).exists():
            labels = (corpora / "imdb.labels").read_text().split()
            train_models(docs, labels, directory, arguments.min_df)
        compare_models(docs, directory)


if __name__ == "__main__":
    main()
