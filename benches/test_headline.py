"""The headline rows for pytest-benchmark: ``pytest benches``."""

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from benches import corpora, dropin
from benches.case import Case
from quickbag._cli.timing import is_same_matrix


@pytest.mark.parametrize(
    "implementation", ["candidate", "baseline"], ids=["quickbag", "scikit-learn"]
)
@pytest.mark.parametrize("case", dropin.make_headline_cases(), ids=lambda case: case.name)
def test_headline_case(benchmark: BenchmarkFixture, case: Case, implementation: str) -> None:
    docs = corpora.load_corpus(corpora.get_default_paths()[0])
    call = getattr(case, implementation)(docs)
    if implementation == "candidate":
        assert case.expected is not None
        assert is_same_matrix(call(), case.expected(docs)())
    benchmark.group = case.name
    round_count = 9 if implementation == "candidate" else 2
    benchmark.pedantic(call, rounds=round_count)  # type: ignore[no-untyped-call]
