"""The progress bar."""

import pytest
from reference import (
    PARAGRAPHS,
)

import quickbag
from quickbag import CountVectorizer, HashingVectorizer, TfidfVectorizer


@pytest.mark.parametrize(
    "call",
    [
        lambda docs: TfidfVectorizer().fit(docs),
        lambda docs: TfidfVectorizer(vocabulary=["the"]).fit(docs),
        lambda docs: CountVectorizer().fit_transform(docs),
        lambda docs: list(HashingVectorizer().transform_batches(docs, 100)),
        lambda docs: quickbag.TextStats(word_lists={"a": ["the"]}).transform(docs),
    ],
)
def test_call_shows_one_progress_bar(call, capsys):
    call(PARAGRAPHS)
    assert capsys.readouterr().err == ""
    with quickbag.config_context(progress=True):
        call(PARAGRAPHS)
    stderr = capsys.readouterr().err
    assert stderr.count("\n") == 1
    assert f"{len(PARAGRAPHS)}/{len(PARAGRAPHS)}" in stderr
    assert "MB/s" in stderr
