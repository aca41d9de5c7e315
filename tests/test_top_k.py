"""`top_k` and `group_duplicates` against SciPy's full product and its connected components."""

import numpy as np
import pytest
import scipy.sparse as sp
from corpora import PARAGRAPHS
from processes import linux_only, run_python
from scipy.sparse.csgraph import connected_components

import quickbag
from quickbag import HashingVectorizer, TfidfVectorizer, _native, group_duplicates, top_k
from quickbag._top_k import find_matches


def assert_matches_product(actual, A, B=None, k=10, threshold=None):
    """Compare every row's columns, order and bits with those of the full product."""
    product = sp.coo_array(A @ (A if B is None else B).T)
    is_kept = product.data != 0
    if B is None:
        is_kept &= product.row != product.col
    if threshold is not None:
        is_kept &= product.data >= threshold
    rows, columns, values = product.row[is_kept], product.col[is_kept], product.data[is_kept]
    order = np.lexsort((columns, -values, rows))
    if k is not None:
        order = order[np.arange(len(order)) - rows[order].searchsorted(rows[order]) < k]
    assert (actual.shape, actual.dtype) == (product.shape, product.dtype)
    expected_counts = np.bincount(rows[order], minlength=A.shape[0])
    np.testing.assert_array_equal(np.diff(actual.indptr), expected_counts)
    np.testing.assert_array_equal(actual.indices, columns[order])
    np.testing.assert_array_equal(actual.data, values[order])


def make_matrix(rng, shape, mean_length, kind, dtype):
    """Return a matrix with Zipf-distributed columns and some identical rows."""
    row_count, column_count = shape
    rows = np.repeat(np.arange(row_count), rng.poisson(mean_length, row_count))
    columns = ((column_count + 1) ** rng.random(len(rows)) - 1).astype(int)
    values = {
        "normalized": rng.random(len(rows)),
        "counts": rng.integers(0, 3, len(rows)),
        "signed": rng.normal(size=len(rows)),
        "signs": rng.choice([-1, 1], len(rows)),
        "wide_range": 10 ** rng.uniform(-8, 8, len(rows)),
    }[kind]
    matrix = sp.csr_array((values.astype(float), (rows, columns)), shape)
    if kind == "normalized":
        norms = np.sqrt(matrix.power(2).sum(axis=1))
        matrix.data /= np.repeat(norms, np.diff(matrix.indptr))
    is_copy = rng.random(row_count) < 0.2
    return matrix[np.where(is_copy, rng.integers(0, 3, row_count), np.arange(row_count))].astype(
        dtype
    )


@pytest.mark.parametrize("kind", ["normalized", "counts", "signed", "signs", "wide_range"])
@pytest.mark.parametrize("seed", range(12))
def test_top_k_matches_full_product(seed, kind):
    rng = np.random.default_rng([seed, len(kind)])
    dtype, column_count = rng.choice([np.float32, np.float64]), rng.choice([4, 60, 5000])
    # The largest size has two blocks of rows.
    target_count = [3, 300, 500, 5000, 5000, 70_000][seed % 6]
    mean_length = rng.choice([1, 4] if target_count > 5000 else [1, 5, 40])
    B = make_matrix(rng, (target_count, column_count), mean_length, kind, dtype)
    if seed % 6 < 3 and seed % 4:
        A, B = B, None
    else:
        A = make_matrix(rng, (rng.choice([3, 7]), column_count), mean_length, kind, dtype)
        A = sp.vstack([A, B[rng.integers(0, target_count, 3)]], format="csr")
    scores = (A[:20] @ (A if B is None else B).T).data
    low, high = np.quantile(scores, [0.3, 0.98], method="lower").tolist() if len(scores) else (0, 1)
    for k, threshold in [(1, None), (10, None), (400, low), (5, high), (None, high), (3, 0.8)]:
        assert_matches_product(top_k(A, B, k, threshold), A, B, k, threshold)


@pytest.mark.parametrize("kind", ["normalized", "signs"])
@pytest.mark.parametrize("is_self_match", [False, True])
def test_repeated_queries_match_full_product(is_self_match, kind):
    """One thread's round has 4,096 queries, so the later rows reuse the hits of their copies."""
    rng = np.random.default_rng(0)
    distinct_rows = make_matrix(rng, (2000, 5000), 2, kind, np.float64)
    A = distinct_rows[rng.integers(0, 2000, 5000)]
    B = None if is_self_match else distinct_rows
    with quickbag.config_context(n_threads=1):
        for k, threshold in [(1, None), (4, -0.5)]:
            assert_matches_product(top_k(A, B, k, threshold), A, B, k, threshold)


@pytest.mark.parametrize("threshold", [None, 0.3, 0.8])
@pytest.mark.parametrize(
    "vectorizer",
    [TfidfVectorizer(), HashingVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype="float32")],
)
def test_result_is_independent_of_threads_and_instruction_set(vectorizer, threshold):
    X = vectorizer.fit_transform(PARAGRAPHS[:600])
    expected = top_k(X, threshold=threshold)
    assert_matches_product(expected, X, threshold=threshold)
    default_level = _native.get_simd_level()
    try:
        for thread_count, level in enumerate(_native.list_simd_levels(), 1):
            _native.set_simd_level(level)
            with quickbag.config_context(n_threads=thread_count):
                actual = top_k(X, threshold=threshold)
            np.testing.assert_array_equal(actual.indices, expected.indices)
            np.testing.assert_array_equal(actual.data, expected.data)
    finally:
        _native.set_simd_level(default_level)


@pytest.mark.parametrize(
    ("dtype", "query_scale", "target_scale"),
    [
        (np.float64, 1e-170, 1e165),
        (np.float64, 1e165, 1e-170),
        (np.float64, 1e-160, 1e-160),
        (np.float64, 1e100, 1e100),
        (np.float64, 1e300, 1e-312),
        (np.float32, 1e-22, 1e-22),
        (np.float32, 1e-15, 1e-14),
    ],
)
def test_extreme_magnitudes_match_full_product(dtype, query_scale, target_scale):
    X = make_matrix(np.random.default_rng(0), (300, 100), 5, "normalized", np.float64)
    A, B = (X * query_scale).astype(dtype), (X * target_scale).astype(dtype)
    for threshold in (None, 0.7 * query_scale * target_scale):
        assert_matches_product(top_k(A, B, 3, threshold), A, B, 3, threshold)


def test_rows_longer_than_the_range_of_a_bound_match_full_product():
    A = sp.csr_array(np.random.default_rng(0).random((12, 70_000)))
    assert_matches_product(top_k(A, k=2), A, k=2)


@pytest.mark.parametrize("format_name", ["coo", "csc", "lil", "dok", "bsr"])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_any_format_and_dtype_is_accepted(format_name, dtype):
    X = make_matrix(np.random.default_rng(1), (30, 20), 4, "counts", dtype)
    B = X.astype(np.float64)
    B.indices, B.indptr = B.indices.astype(np.int64), B.indptr.astype(np.int64)
    assert_matches_product(top_k(X.asformat(format_name), B), X.astype(np.float64), B)


def test_result_has_the_interface_of_a():
    assert type(top_k(sp.eye_array(3))) is sp.csr_array
    assert type(top_k(sp.csr_matrix(np.eye(3)))) is sp.csr_matrix


def test_unsorted_and_duplicate_entries_are_summed_in_a_copy():
    indices = np.tile([2, 0, 2], 12)
    A = sp.csr_array((np.arange(36.0), indices.copy(), np.arange(0, 37, 3)), (12, 3))
    assert_matches_product(top_k(A, k=2), sp.csr_array(A.toarray()), k=2)
    np.testing.assert_array_equal(A.indices, indices)


def test_very_wide_matrix_needs_no_table_by_column():
    X = make_matrix(np.random.default_rng(2), (50, 30), 4, "signed", np.float64)
    wide = sp.csr_array((X.data, X.indices.astype(np.int64) << 35, X.indptr), (50, 1 << 40))
    assert_matches_product(top_k(wide), X)


@pytest.mark.parametrize("shapes", [[(0, 4), (20, 4)], [(20, 4), (0, 4)], [(20, 0), (20, 0)]])
def test_empty_matrices_have_no_matches(shapes):
    A, B = (sp.csr_array(np.ones(shape)) for shape in shapes)
    assert_matches_product(top_k(A, B, threshold=0.5), A, B)


@pytest.mark.parametrize("k", [0, np.uint8(2), 10**30])
def test_k_may_be_zero_or_exceed_the_row_count(k):
    A = sp.csr_array(np.ones((20, 2)))
    assert_matches_product(top_k(A, k=k), A, k=min(int(k), 20))


@pytest.mark.timeout(60)
def test_identical_rows_take_linear_time():
    matches = top_k(sp.csr_array(np.full((300_000, 4), 0.5)), k=3, threshold=0.8)
    assert matches.indices[:6].tolist() == [1, 2, 3, 0, 2, 3]
    assert (matches.indices[9:].reshape(-1, 3) == [0, 1, 2]).all()
    assert not group_duplicates(matches).any()


def test_progress_counts_every_row():
    row_counts = []
    find_matches(sp.eye_array(40_000), None, 1, None, row_counts.append)
    assert sum(row_counts) == 40_000


def make_invalid_matrix(**arrays):
    matrix = sp.csr_array(np.eye(2))
    vars(matrix).update({name: np.array(values) for name, values in arrays.items()})
    return matrix


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"B": make_invalid_matrix(data=[1, np.nan])}, "B is invalid.*NaN or infinity in row 1"),
        ({"A": make_invalid_matrix(data=[np.inf, 1])}, "A is invalid.*NaN or infinity in row 0"),
        ({"A": make_invalid_matrix(indices=[0, 7])}, "column index 7"),
        ({"A": make_invalid_matrix(indptr=[0, 2, 1])}, "never decrease"),
        ({"B": sp.eye_array(3)}, "A has 2 columns, but B has 3"),
        ({"A": sp.eye_array(2, dtype=complex)}, "real numbers"),
        ({"A": sp.coo_array(np.ones(2))}, "2-D"),
        ({"A": sp.csr_array(np.full((20, 2), 1e30, np.float32))}, "overflows"),
        ({"k": -1}, "k must be a non-negative integer"),
        ({"k": 0.8}, "k must be a non-negative integer"),
        ({"k": None}, "needs a threshold"),
        ({"threshold": np.nan}, "threshold must be a number"),
        ({"threshold": "0.8"}, "threshold must be a number"),
    ],
)
def test_invalid_input_raises_value_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        top_k(**{"A": sp.eye_array(2)} | arguments)


def test_dense_input_raises_type_error():
    with pytest.raises(TypeError, match="A must be a SciPy sparse matrix; got ndarray"):
        top_k(np.eye(2))


@linux_only
def test_keyboard_interrupt_stops_top_k():
    code = """
        import os, signal, threading, numpy as np, scipy.sparse as sp
        from quickbag import top_k
        A = sp.csr_array(np.random.default_rng(0).normal(size=(500_000, 8)))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            top_k(A)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(code, timeout=60) == "stopped"


@pytest.mark.parametrize("density", [0, 0.002, 0.005, 0.05])
def test_groups_match_connected_components(density):
    matches = sp.random_array((300, 300), density=density, format="csr", rng=0)
    matches.data[::5] = 0
    actual = group_duplicates(matches)
    matches.eliminate_zeros()
    np.testing.assert_array_equal(actual, connected_components(matches, directed=False)[1])


def test_group_duplicates_rejects_a_rectangular_matrix():
    with pytest.raises(ValueError, match=r"must be square.*\(2, 3\)"):
        group_duplicates(sp.eye_array(2, 3))
