"""The commands give what the estimators give."""

import re
from pathlib import Path

import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from cli_support import run_successfully, run_with_error, write_files
from comparison import assert_same_matrix
from corpora import PARAGRAPHS, get_corpus_path
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.pipeline import make_pipeline

import quickbag
from quickbag import (
    Analyzer,
    BM25Transformer,
    CountVectorizer,
    HashingVectorizer,
    TermWeighter,
    TfidfTransformer,
    TfidfVectorizer,
)
from quickbag._cli import vectorize
from quickbag._cli.readers import corpus, text_stream
from quickbag._cli.writers import matrices
from quickbag._model import parameters
from quickbag._model.records import EstimatorRecord, write_record
from quickbag._sklearn.base import make_record
from quickbag._text.languages import load_sklearn_stop_list

FIXTURES = Path(__file__).parent / "fixtures"
DOCUMENTS = ["007", "NA", "", "null", 'Café, "the" cats; 绿茶', "the dogs were running"]
TRAINING = PARAGRAPHS[:600]
ANALYZER = Analyzer(stop_words=False)
UNSIGNED = {"analyzer": ANALYZER, "alternate_sign": False, "norm": None, "n_features": 512}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": 1, "Text": DOCUMENTS}).to_csv("docs.csv", index=False)
    pd.DataFrame({"text": TRAINING, "id": 1}).to_csv("train.csv")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(text_stream, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(corpus, "MIN_BATCH_BYTES", 5_000)
    monkeypatch.setattr(corpus, "MAX_BATCH_BYTES", 20_000)
    monkeypatch.setattr(matrices, "SHARD_BYTES", 30_000)


def load_shards(directory):
    shards = [sp.load_npz(path) for path in sorted(Path(directory).iterdir())]
    return sp.vstack(shards, "csr")


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    ("line", "model"),
    [
        ("fit", TfidfVectorizer(analyzer=ANALYZER)),
        (
            "fit --ngrams 1 2 --min-df 2 --max-df 0.5 --stem --stop-words --language de",
            TfidfVectorizer(
                analyzer=Analyzer("de", stem=True, stop_words=True, ngram_range=(1, 2)),
                min_df=2,
                max_df=0.5,
            ),
        ),
        (
            "fit --weighting bm25 --threads 1 --max-features 500",
            make_pipeline(CountVectorizer(analyzer=ANALYZER, max_features=500), BM25Transformer()),
        ),
        (
            "fit --weighting counts --sklearn-tokens --stop-words --strip-accents",
            CountVectorizer(stop_words="english", strip_accents="unicode"),
        ),
        (
            r"fit --sklearn-tokens --token-pattern (\w)\1",
            TfidfVectorizer(token_pattern=r"(\w)\1"),
        ),
        ("hash", HashingVectorizer(analyzer=ANALYZER)),
        (
            "hash --sklearn-tokens --unit char --ngrams 2 3",
            HashingVectorizer(analyzer="char", ngram_range=(2, 3)),
        ),
        ("hash --weighting counts --n-features 512", HashingVectorizer(**UNSIGNED)),
        (
            "hash --weighting tfidf --n-features 512",
            make_pipeline(HashingVectorizer(**UNSIGNED), TfidfTransformer()),
        ),
        (
            "hash --weighting bm25 --n-features 512",
            make_pipeline(HashingVectorizer(**UNSIGNED), BM25Transformer()),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_matrix_and_model_file_match_the_estimator(line, model):
    expected = model.fit(TRAINING).transform(TRAINING)
    quickbag.save(model, "expected.qb")
    summary = run_successfully(f"{line} train.csv --column text --model one.qb -o out.npz")
    run_successfully(f"{line} train.csv --column text --model two.qb -o shards/")
    assert_same_matrix(sp.load_npz("out.npz"), expected)
    assert_same_matrix(load_shards("shards"), expected)
    assert summary.startswith(
        f"600 documents, {expected.shape[1]:,} columns, {expected.nnz:,} entries, "
    )
    for name in ("one.qb", "two.qb"):
        assert Path(name).read_bytes() == Path("expected.qb").read_bytes()
    run_successfully("transform docs.csv --column text --model one.qb -o new.mtx")
    assert (scipy.io.mmread("new.mtx", spmatrix=True) != model.transform(DOCUMENTS)).nnz == 0


@pytest.mark.parametrize("class_name", parameters.DEFAULTS)
def test_record_defaults_are_those_of_the_estimator(class_name):
    assert parameters.DEFAULTS[class_name] == getattr(quickbag, class_name)().get_params()


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    ("arguments", "max_cache_bytes", "pass_count"),
    [
        ("fit -o out.npz", 0, 1),
        ("fit --weighting bm25 -o out.mtx", 0, 1),
        ("hash --weighting tfidf -o out.npz", 0, 1),
        ("fit --weighting bm25 --model model.qb", 0, 1),
        ("fit --label-column id -o out.svm", 1 << 20, 1),
        ("fit --label-column id -o out.svm", 0, 2),
        ("fit --min-df 2 -o out.npz", 0, 2),
    ],
)
def test_number_of_passes(monkeypatch, arguments, max_cache_bytes, pass_count):
    calls, read_source = [], corpus.read_source
    monkeypatch.setattr(corpus, "read_source", lambda *a: calls.append(a) or read_source(*a))
    monkeypatch.setattr(corpus, "MAX_CACHE_BYTES", max_cache_bytes)
    monkeypatch.setattr(vectorize, "MAX_PRUNED_SINGLE_PASS_BYTES", 0)
    assert run_successfully(f"{arguments} train.csv --column text").startswith("600 documents")
    assert len(calls) == pass_count


@pytest.mark.filterwarnings("ignore::quickbag.VersionWarning")
@pytest.mark.parametrize(
    "path",
    [
        path
        for prefix in ("count", "tfidf", "hashing", "pipeline")
        for path in sorted(FIXTURES.glob(f"*/{prefix}*.qb"))
    ],
    ids=lambda path: path.stem,
)
def test_transform_with_stored_model(path):
    run_successfully("transform docs.csv --column text -o out.npz --model", path)
    assert_same_matrix(sp.load_npz("out.npz"), quickbag.load(path).transform(DOCUMENTS))


def test_transform_with_a_pipeline_of_several_weighters():
    steps = CountVectorizer(), TermWeighter(tf="log", norm=None), TfidfTransformer(use_idf=False)
    model = make_pipeline(*steps).fit(TRAINING)
    quickbag.save(model, "model.qb")
    run_successfully("transform train.csv --column text -o out.npz --model model.qb")
    assert_same_matrix(sp.load_npz("out.npz"), model.transform(TRAINING))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (make_record(quickbag.TextStats()), "TextStats, which makes no sparse matrix"),
        (EstimatorRecord("TfidfVectorizer", {}), "TfidfVectorizer is not fitted"),
        (EstimatorRecord("HashingVectorizer", {"norm": "l3"}), "corrupt.*norm='l3'"),
        (EstimatorRecord("HashingVectorizer", {"n_features": 0}), "corrupt"),
        (EstimatorRecord("HashingVectorizer", {"other": 0}), "corrupt.*'other'"),
        (EstimatorRecord("CountVectorizer", {}, {"vocabulary_": "a"}), "corrupt.*vocabulary_"),
    ],
)
def test_transform_rejects_unusable_model(record, message):
    write_record(record, "model.qb")
    error = run_with_error("transform docs.csv --column text -o out.npz --model model.qb")
    assert re.search(message, error), error


def test_model_cannot_make_the_command_open_other_files():
    CountVectorizer(input="filename", vocabulary=["cats", "csv"]).save("model.qb")
    write_files({"names.txt": "docs.csv"})
    run_successfully("transform names.txt --model model.qb -o out.npz")
    assert sp.load_npz("out.npz").toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize("tokens", ["", "--sklearn-tokens"])
def test_stop_words_file(tokens):
    write_files({"a.txt": "the red fox and a blue hen", "list.txt": "\ufeff# colours\nRed, blue\n"})
    line = f"fit a.txt {tokens} --stop-words-file list.txt --force --terms terms.txt"
    run_successfully(line)
    assert Path("terms.txt").read_text().split() == ["and", "fox", "hen", "the"]
    run_successfully(f"{line} --stop-words")
    assert Path("terms.txt").read_text().split() == ["fox", "hen"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("new york\nin\n", ["car", "new"]),
        ("new york", ["car", "in"]),
        ("aa bb cc dd ee ff new\nyork in\n", ["car"]),
    ],
)
def test_stop_words_file_with_spaces(content, expected):
    write_files({"a.txt": "new car in new york", "list.txt": content})
    run_successfully("fit a.txt --stop-words-file list.txt --terms terms.txt")
    assert Path("terms.txt").read_text().split() == expected


def test_sklearn_stop_list_is_loaded_without_the_package():
    assert load_sklearn_stop_list() == ENGLISH_STOP_WORDS


def test_stop_words_flag_does_not_take_a_file_for_an_input():
    write_files({"a.txt": "red fox\n", "b.txt": "blue hen\n", "list.txt": "red\nblue\n"})
    for arguments in ("a.txt --stop-words list.txt", "--stop-words list.txt a.txt"):
        assert "--stop-words-file" in run_with_error(f"fit {arguments} -o out.npz")
    assert run_successfully("fit --stop-words a.txt b.txt -o out.npz").startswith("2 documents")


def test_summary_omits_what_was_not_computed():
    assert "entries" not in run_successfully("fit docs.csv --column text --model model.qb")


def test_info():
    run_successfully("fit docs.csv --column text --label-column text --model model.qb")
    description = run_successfully("info model.qb")
    assert f"{len(quickbag.load('model.qb').vocabulary_)} terms" in description
    assert "classes: 0 '007', 1 " in description


def test_sms_corpora():
    sms, spam = get_corpus_path("sms.tsv"), get_corpus_path("spam.csv")
    assert run_successfully("hash --column 2 -o sms.npz", sms).startswith("5,574 documents")
    summary = run_successfully("hash --column v2 --encoding latin-1 -o spam.npz", spam)
    assert summary.startswith("5,572 documents")
    assert re.search(
        r"spam\.csv: line.*--encoding", run_with_error("hash --column v2 -o no.npz", spam)
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit docs.csv -o out.npz", "--column is needed. The columns are: 1 'id', 2 'Text'"),
        ("fit nothing*.csv -o out.npz", "no file or directory nothing*.csv"),
        ("fit docs.csv --column text --min-df 5 --model m.qb -o out/", "min_df"),
        ("fit docs.csv --column text --max-df 1.5 -o out.npz", "got 1.5"),
        ("fit docs.csv --column text --ngrams 2 1 -o out.npz", "got 2 1"),
        ("fit docs.csv --column text --language klingon -o out.npz", "'klingon'"),
        ("fit docs.csv --column text --encoding rot13 -o out.npz", "'rot13'"),
        ("fit docs.csv --column text --stem --sklearn-tokens -o out.npz", "mutually exclusive"),
        ("fit docs.csv --column text --stop-words-file none.txt -o out.npz", "none.txt"),
        ("fit docs.csv --column text -o out.xlsx", "must end in"),
        ("fit docs.csv --column text --terms out.xlsx", "Use a .csv name"),
        ("fit docs.csv --column text -o out.svm", "--label-column"),
        ("fit docs.csv --column text --label-column id -o out.npz", "--label-column needs"),
        ("fit docs.csv --column text -o a.npz -o b.npz", "--output can be given only once"),
        ("fit docs.csv --column text -o no/out.npz", "no/out.npz"),
        ("fit docs.csv --column text --model docs.csv --force", "an input"),
        ("fit docs.csv --ngrams 1", "--ngrams"),
        ("transform docs.csv --model docs.csv -o out.npz", "not a quickbag model"),
    ],
)
def test_error_is_one_line_and_leaves_no_file(line, message):
    assert message in run_with_error(line)
    assert sorted(path.name for path in Path().iterdir()) == ["docs.csv", "train.csv"]
