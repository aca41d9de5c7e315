"""Times `match`, `train` and `predict` as whole processes, beside the scripts that they replace."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benches import corpora
from benches.command import measure_process
from quickbag._cli import timing

REVIEW_COPY_COUNT = 10
GROUP_SCRIPT = """
import pandas, string_grouper
frame = pandas.read_csv("places.csv", na_filter=False)
groups = string_grouper.group_similar_strings(frame["name"], min_similarity=0.8)
frame.join(groups).to_csv("expected.csv", index=False)
"""
MAKE_PIPELINE = """
import pandas, pickle
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
frame = pandas.read_csv("reviews.csv")
model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), LinearSVC())
"""
# Unlike the command, this does not refit on all rows.
TRAIN_SCRIPT = f"""{MAKE_PIPELINE}
from sklearn.model_selection import train_test_split
train, test = train_test_split(frame, test_size=0.2, random_state=0)
print(model.fit(train["text"], train["label"]).score(test["text"], test["label"]))
with open("model.pickle", "wb") as file:
    pickle.dump(model, file)
"""
SAVE_SCRIPT = f"""{MAKE_PIPELINE}
import quickbag
quickbag.save(model.fit(frame["text"], frame["label"]), "model.qb")
with open("model.pickle", "wb") as file:
    pickle.dump(model, file)
"""
PREDICT_SCRIPT = """
import pandas, pickle
with open("model.pickle", "rb") as file:
    model = pickle.load(file)
frame = pandas.read_csv("new.csv")
scores = model.decision_function(frame["text"])
frame["predicted_label"] = model.classes_[(scores > 0).astype(int)]
frame["predicted_score"] = abs(scores)
frame.to_csv("expected.csv", index=False)
"""


def write_places(directory: Path, corpus_directory: Path) -> None:
    names = corpora.load_corpus(str(corpus_directory / "places.jsonl.gz"))
    pd.DataFrame({"name": names}).to_csv(directory / "places.csv", index_label="id")


def write_reviews(directory: Path, corpus_directory: Path) -> pd.DataFrame:
    texts = corpora.load_corpus(str(corpus_directory / "imdb.jsonl.gz"))
    labels = (corpus_directory / "imdb.labels").read_text().split()
    frame = pd.DataFrame({"text": texts, "label": labels})
    frame.to_csv(directory / "reviews.csv", index_label="id")
    return frame


def write_models_and_new_reviews(directory: Path, corpus_directory: Path) -> None:
    texts = write_reviews(directory, corpus_directory)[["text"]]
    copies = pd.concat([texts] * REVIEW_COPY_COUNT, ignore_index=True)
    copies.to_csv(directory / "new.csv", index_label="id")
    subprocess.run([sys.executable, "-c", SAVE_SCRIPT], cwd=directory, check=True)


def compare_predictions(directory: Path) -> None:
    # The texts differ by the apostrophes that keep them from being formulas.
    columns = ["id", "predicted_label", "predicted_score"]
    actual, expected = (
        pd.read_csv(directory / name, usecols=columns) for name in ("actual.csv", "expected.csv")
    )
    pd.testing.assert_frame_equal(actual, expected, atol=1e-9)


class Job(NamedTuple):
    write_inputs: Callable[[Path, Path], object]
    arguments: str
    script: str
    target_speedup: int
    check_outputs: Callable[[Path], None] | None = None


JOBS = {
    "match": Job(
        write_places, "match places.csv --column name --groups -o actual.csv", GROUP_SCRIPT, 10
    ),
    "train": Job(
        write_reviews,
        "train reviews.csv --column text --label-column label --model model.qb",
        TRAIN_SCRIPT,
        4,
    ),
    "predict": Job(
        write_models_and_new_reviews,
        "predict new.csv --column text --model model.qb -o actual.csv",
        PREDICT_SCRIPT,
        40,
        compare_predictions,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benches.whole_jobs", description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=list(JOBS), default=list(JOBS))
    parser.add_argument("--rounds", type=int, default=3, help="runs of the command; a script has 1")
    parser.add_argument(
        "--grouper-python", default=sys.executable, help="an interpreter that has string_grouper"
    )
    args = parser.parse_args()
    corpus_directory = Path(corpora.get_default_paths()[0]).parent
    print(timing.describe_machine())
    for name in args.jobs:
        job = JOBS[name]
        command = [sys.executable, "-m", "quickbag", *job.arguments.split(), "--force"]
        interpreter = args.grouper_python if name == "match" else sys.executable
        with tempfile.TemporaryDirectory() as directory:
            job.write_inputs(Path(directory), corpus_directory)
            runs = [measure_process(command, directory) for _ in range(args.rounds)]
            script_seconds, _ = measure_process([interpreter, "-c", job.script], directory)
            if job.check_outputs:
                job.check_outputs(Path(directory))
        seconds = statistics.median(seconds for seconds, _ in runs)
        print(
            f"{name}: {seconds:.2f} s; the script {script_seconds:.1f} s; "
            f"{script_seconds / seconds:.1f} times as fast (target {job.target_speedup})",
            flush=True,
        )


if __name__ == "__main__":
    main()
