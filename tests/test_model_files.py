"""save and load, and the stored models that every release must open."""

import json
import pickle
import struct
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reference import PARAGRAPHS, assert_same_matrix, get_sklearn_class, run_python
from sklearn.pipeline import make_pipeline

import quickbag
from quickbag import Analyzer, CountVectorizer, ModelFileError, TfidfVectorizer
from quickbag._model.records import get_data_versions

FIXTURES = Path(__file__).parent / "fixtures"
DOCS = [*PARAGRAPHS[:200], "déjà vu 中文 \ud800"]
COUNTS = CountVectorizer().fit_transform(DOCS)
ANALYZER = Analyzer(
    stem=True, stop_words={"the", "of"}, map_token={"is": "be", "an": None}, ngram_range=(1, 2)
)
MODELS = [
    (CountVectorizer(dtype=np.int16, stop_words=["the"], max_features=np.int64(50)), DOCS),
    (CountVectorizer(analyzer="char"), DOCS),
    (CountVectorizer(vocabulary=np.array(["the", "an"])), DOCS),
    (TfidfVectorizer(analyzer=ANALYZER, dtype=np.float32, min_df=0.01), DOCS),
    (TfidfVectorizer(vocabulary={"the": 1, "an": 0}, use_idf=False), DOCS),
    (quickbag.HashingVectorizer(ngram_range=(1, 2)), DOCS),
    (quickbag.FeatureHasher(), [{"a": 1}]),
    (quickbag.TfidfTransformer(), pd.DataFrame({"a": [1, 0], "b": [1, 2]})),
    (quickbag.TermWeighter(idf="plain"), COUNTS),
    (quickbag.BM25Transformer(k1=1), COUNTS),
    (quickbag.SequenceVectorizer(unknown="index"), DOCS),
    (quickbag.TextStats(word_lists={"z": {"the", "of"}, "a": ("is",)}), DOCS),
]


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.qb"


def save_to_bytes(model, path):
    model.save(path)
    return path.read_bytes()


def parse_model_file(data):
    header_size = struct.unpack_from("<Q", data, 16)[0]
    return json.loads(data[32 : 32 + header_size]), data[32 + header_size :]


def build_model_file(header, arrays):
    """Return the bytes of a model file in the format of docs/model-files.md."""
    header_bytes = json.dumps(header).encode()
    header_bytes += b" " * (-len(header_bytes) % 8)
    checksum = zlib.crc32(struct.pack("<I", 2) + header_bytes + arrays)
    return (
        b"QUICKBAG"
        + struct.pack("<IIQQ", 2, checksum, len(header_bytes), len(arrays))
        + header_bytes
        + arrays
    )


@pytest.mark.parametrize(("model", "X"), MODELS, ids=lambda value: type(value).__name__)
def test_save_and_load_preserve_output_and_bytes(model, X, model_path):
    model.save(model_path)
    assert type(quickbag.load(model_path)) is type(model)
    data = save_to_bytes(model.fit(X), model_path)
    loaded = quickbag.load(str(model_path))
    assert_same_matrix(sp.csr_array(loaded.transform(X)), sp.csr_array(model.transform(X)))
    assert save_to_bytes(loaded, model_path) == data


def test_pipeline_round_trip(model_path):
    model = make_pipeline(CountVectorizer(), quickbag.BM25Transformer()).fit(DOCS)
    quickbag.save(model, model_path)
    assert_same_matrix(quickbag.load(model_path).transform(DOCS), model.transform(DOCS))


def test_analyzer_and_mutated_vocabulary_round_trip(model_path):
    ANALYZER.save(model_path)
    assert quickbag.load(model_path).get_params() == ANALYZER.get_params()
    vectorizer = CountVectorizer().fit(["aa bb"])
    vectorizer.vocabulary_["cc"] = 0
    vectorizer.save(model_path)
    assert quickbag.load(model_path).transform(["aa bb cc"]).toarray().tolist() == [[2, 1, 0]]


def test_loaded_model_matches_sklearn_before_and_after_indexing(model_path):
    TfidfVectorizer(ngram_range=(1, 3)).fit(PARAGRAPHS[::2]).save(model_path)
    expected = (
        get_sklearn_class("TfidfVectorizer")(ngram_range=(1, 3))
        .fit(PARAGRAPHS[::2])
        .transform(PARAGRAPHS)
    )
    assert_same_matrix(
        sp.vstack(list(quickbag.load(model_path).transform_batches(PARAGRAPHS, 3))), expected
    )


def test_save_is_deterministic_and_excludes_pruned_terms(model_path):
    docs = ["secret word", "word more", "more"]
    data = save_to_bytes(TfidfVectorizer(min_df=2).fit(docs), model_path)
    assert (
        save_to_bytes(
            TfidfVectorizer(min_df=2).partial_fit(docs[2:]).partial_fit(docs[:2]), model_path
        )
        == data
    )
    assert b"more" in data
    assert b"secret" not in data
    code = f"""
        import quickbag
        quickbag.Analyzer(stop_words=set("abcdefgh")).save({str(model_path)!r})
        print(open({str(model_path)!r}, "rb").read())
    """
    assert run_python(code, PYTHONHASHSEED="1") == run_python(code, PYTHONHASHSEED="2")


def test_rejected_save_preserves_existing_file(model_path):
    class Subclass(CountVectorizer):
        pass

    patched = CountVectorizer()
    patched.build_analyzer = lambda: str.split
    before = save_to_bytes(CountVectorizer(), model_path)
    for model, reason in [
        (CountVectorizer(tokenizer=str.split), "tokenizer is Python code"),
        (CountVectorizer(analyzer=Analyzer(map_token=str.upper)), "map_token is Python code"),
        (patched, "build_analyzer is Python code"),
        (Subclass(), "Subclass"),
    ]:
        with pytest.raises(ValueError, match=reason):
            model.save(model_path)
    assert (model_path.read_bytes(), list(model_path.parent.iterdir())) == (before, [model_path])


def test_failed_write_preserves_existing_file(model_path, monkeypatch):
    def fail_fsync(_):
        raise OSError("disk full")

    before = save_to_bytes(CountVectorizer(), model_path)
    monkeypatch.setattr("os.fsync", fail_fsync)
    with pytest.raises(OSError, match="disk full"):
        TfidfVectorizer().save(model_path)
    assert (model_path.read_bytes(), list(model_path.parent.iterdir())) == (before, [model_path])


@pytest.mark.filterwarnings("error")
def test_load_warns_only_for_data_versions_in_use(model_path, monkeypatch):
    current_versions = get_data_versions()
    for name, model in [
        ("snowball", ANALYZER),
        ("icu", Analyzer()),
        ("python_unicode", CountVectorizer()),
    ]:
        header, arrays = parse_model_file(save_to_bytes(model, model_path))
        model_path.write_bytes(
            build_model_file(header | {"versions": current_versions | {name: "0.1"}}, arrays)
        )
        with pytest.warns(quickbag.VersionWarning, match=f"{name} 0.1"):
            quickbag.load(model_path)
    model_path.write_bytes(
        build_model_file(header | {"versions": current_versions | {"snowball": "0.1"}}, arrays)
    )
    quickbag.load(model_path)


def test_recorded_versions_match_cargo_manifest():
    manifest = (Path(__file__).parents[1] / "rust/core/Cargo.toml").read_text()
    current_versions = get_data_versions()
    assert f'frostem = "=3.{current_versions["snowball"].replace("-", "")}.' in manifest
    assert f'stop-words = {{ version = "={current_versions["stop_words"]}"' in manifest
    assert manifest.count(f'"~{current_versions["icu"]}"') == manifest.count("\nicu_")


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda data: b"", "not a quickbag model"),
        (lambda data: pickle.dumps(data), "not a quickbag model"),
        (lambda data: data[:20], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\0", "too long"),
        (lambda data: data[:24] + b"\xff" * 8 + data[32:], "truncated"),
        (lambda data: data[:8] + b"\3" + data[9:], "version 3.*newer"),
        (lambda data: data[:8] + b"\1" + data[9:], "checksum"),
        (lambda data: data[:-1] + b"!", "checksum"),
        (
            lambda data: build_model_file(
                parse_model_file(data)[0], b"aaaa" + parse_model_file(data)[1][4:]
            ),
            "duplicate term",
        ),
        (
            lambda data: build_model_file(
                parse_model_file(data)[0], b"\xff" + parse_model_file(data)[1][1:]
            ),
            "not valid UTF-8",
        ),
        (lambda data: build_model_file({"model": {"estimator": ["Path", {}, {}]}}, b""), "corrupt"),
    ],
)
def test_corrupt_file_error_states_reason(corrupt, message, model_path):
    model_path.write_bytes(corrupt(save_to_bytes(TfidfVectorizer().fit(["aa bb"]), model_path)))
    with pytest.raises(ModelFileError, match=message):
        quickbag.load(model_path)


@given(data=st.data())
def test_load_detects_any_modified_byte(data, model_path):
    modified = bytearray((FIXTURES / "version-1.qb").read_bytes())
    modified[data.draw(st.integers(0, len(modified) - 1))] ^= data.draw(st.integers(1, 255))
    model_path.write_bytes(modified)
    with pytest.raises(ModelFileError):
        quickbag.load(model_path)


def iter_json_entries(node):
    for key in range(len(node)) if isinstance(node, list) else node:
        yield node, key
        if isinstance(node[key], list | dict):
            yield from iter_json_entries(node[key])


def assert_valid_output(output, row_count):
    assert output.shape[0] == row_count
    if sp.issparse(output):
        output.check_format(full_check=True)


@pytest.mark.filterwarnings("ignore")
def test_load_validates_mutated_header(model_path):
    """A mutated file with a valid checksum is rejected, or gives a model that is safe to use."""
    files = [(save_to_bytes(model.fit(X), model_path), X) for model, X in MODELS]
    outcomes = Counter()

    @given(data=st.data(), file_index=st.integers(0, len(files) - 1))
    def load_mutated_file(data, file_index):
        original, X = files[file_index]
        header, arrays = parse_model_file(original)
        entries = list(iter_json_entries(header))
        existing_values = st.sampled_from([json.dumps(node[key]) for node, key in entries]).map(
            json.loads
        )
        node, key = data.draw(st.sampled_from(entries))
        node[key] = data.draw(existing_values | st.integers() | st.floats() | st.just(node[key]))
        if data.draw(st.booleans()):
            offset = data.draw(st.integers(0, len(arrays)))
            arrays = arrays[:offset] + data.draw(st.binary(max_size=2)) + arrays[offset + 2 :]
        is_mutated = json.dumps(header) != json.dumps(parse_model_file(original)[0])
        is_mutated |= arrays != parse_model_file(original)[1]
        model_path.write_bytes(build_model_file(header, arrays))
        try:
            loaded = quickbag.load(model_path)
        except ModelFileError:
            assert is_mutated
            outcomes["rejected"] += 1
            return
        try:
            output = loaded.transform(X)
        except ValueError, TypeError:
            # As in scikit-learn, some parameters are validated only when they are used.
            assert is_mutated
            return
        assert_valid_output(output, np.shape(X)[0])
        outcomes["transformed"] += 1

    load_mutated_file()
    assert outcomes["rejected"] > 0
    assert outcomes["transformed"] > 0


def assert_is_version_1_model(vectorizer):
    assert vectorizer.get_feature_names_out().tolist() == ["cat", "cat run", "run", "绿茶"]
    np.testing.assert_allclose(vectorizer.idf_, 1 + np.log(5 / np.array([4, 3, 3, 3])))
    assert vectorizer.transform(["The Cats run"]).indices.tolist() == [0, 1, 2]


@pytest.mark.filterwarnings("ignore::quickbag.VersionWarning")
def test_version_1_model_file_loads():
    assert_is_version_1_model(quickbag.load(FIXTURES / "version-1.qb"))


def test_version_1_pickle_loads_and_resumes():
    fitted, checkpoint = pickle.loads((FIXTURES / "version-1.pickle").read_bytes())
    assert_is_version_1_model(fitted)
    assert_is_version_1_model(checkpoint.partial_fit(["绿茶"]))


@pytest.mark.parametrize("is_pipeline", [False, True])
def test_model_that_opens_files_needs_allow_file_input(is_pipeline, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    vectorizer = CountVectorizer(input="filename", vocabulary=["private"])
    quickbag.save(make_pipeline(vectorizer) if is_pipeline else vectorizer, tmp_path / "model.qb")
    with pytest.raises(ModelFileError, match="allow_file_input=True"):
        quickbag.load(tmp_path / "model.qb")
    loaded = quickbag.load(tmp_path / "model.qb", allow_file_input=True)
    assert (loaded[0] if is_pipeline else loaded).transform([tmp_path / "notes.txt"]).nnz == 1
