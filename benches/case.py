"""The definition of a benchmark case."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import quickbag
from quickbag._cli.timing import Call

type Implementation = Callable[[list[str]], Call]
"""Runs the untimed setup for a corpus, and returns the call to time."""
type Preparer = Callable[[Call, list[str]], Call]
"""An `Implementation` that first takes a function that creates the estimator."""
type MemoryLimit = Callable[[int, Callable[[], int]], float]
"""Maximum peak bytes, given the result's bytes and a function that measures the baseline's peak."""

QUICKBAG, SKLEARN = "quickbag", "scikit-learn"
COUNT, TFIDF, HASHING = "CountVectorizer", "TfidfVectorizer", "HashingVectorizer"


@dataclass
class Case:
    name: str
    target: float
    """The minimum speedup of `candidate` over `baseline`."""
    candidate: Implementation
    baseline: Implementation
    baseline_name: str = SKLEARN
    expected: Implementation | None = None
    """Computes the matrix that the result of `candidate` must equal."""
    peers: dict[str, Implementation] = field(default_factory=dict)
    one_thread_target: float | None = None
    """If set, there is a second row for one thread."""
    memory_limit: MemoryLimit | None = None
    overhead: Implementation | None = None
    """Work whose time is subtracted from that of `candidate`."""
    runs_in_process: bool = True
    """False if the work runs in other processes, whose memory is not measured."""
    corpus_pattern: str = ""
    """A regex for the names of the corpora that the case applies to."""

    def applies_to(self, corpus: str) -> bool:
        return bool(re.match(self.corpus_pattern, corpus))


def make_comparison(
    name: str, target: float, class_name: str, prepare: Preparer, **params: Any
) -> Case:
    """Return a case that times `prepare`'s call with quickbag's class and scikit-learn's."""
    quickbag_class = getattr(quickbag, class_name)
    sklearn_class: Callable[..., object] = type(quickbag_class().to_sklearn())
    make_sklearn_estimator = partial(sklearn_class, **params)
    candidate = partial(prepare, partial(quickbag_class, **params))
    baseline = partial(prepare, make_sklearn_estimator)
    expected: Implementation | None = None
    if (prepare, class_name) == (prepare_fit_transform, TFIDF):
        # scikit-learn's fit_transform rounds differently from its fit followed by transform.
        expected = partial(prepare_fit_then_transform, make_sklearn_estimator)
    elif prepare in (prepare_fit_transform, prepare_transform):
        expected = baseline
    return Case(name, target, candidate, baseline, expected=expected)


def prepare_fit_transform(make_estimator: Call, docs: Any) -> Call:
    return lambda: make_estimator().fit_transform(docs)


def prepare_fit_then_transform(make_estimator: Call, docs: Any) -> Call:
    return lambda: make_estimator().fit(docs).transform(docs)


def prepare_fit(make_estimator: Call, docs: Any) -> Call:
    return lambda: make_estimator().fit(docs)


def prepare_transform(make_estimator: Call, docs: Any) -> Call:
    return partial(make_estimator().fit(docs).transform, docs)
