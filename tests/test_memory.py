"""Memory limits, peak memory and leaks."""

import pytest
from reference import (
    VECTORIZERS,
    linux_only,
    run_python,
)
from workloads import TEXT_PARAMETER_SETS, scale_size

MEMORY_LIMIT_PRELUDE = """
        import itertools, resource, quickbag
        from quickbag import CountVectorizer, HashingVectorizer, TfidfVectorizer
        def limit_address_space(megabytes):
            used_bytes = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used_bytes + (megabytes << 20),) * 2)
"""


@linux_only
@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("params", TEXT_PARAMETER_SETS[:4])
def test_allocation_failure_raises_memory_error(class_name, params):
    code = f"""{MEMORY_LIMIT_PRELUDE}
        doc = " ".join(chr(code) + chr(code + 1) for code in range(0x4E00, 0x5000, 2))
        limit_address_space(300)
        vectorizer = quickbag.{class_name}(**{params})
        try:
            vectorizer.fit_transform(itertools.repeat(doc))
        except MemoryError:
            print(vectorizer.fit_transform(["still alive"]).shape[0])
    """
    assert run_python(code, QUICKBAG_NUM_THREADS="2") == "1"


@linux_only
@pytest.mark.parametrize(
    ("estimator", "docs"),
    [
        ("CountVectorizer(analyzer='char', ngram_range=(1, 1000))", "['ann lee'] * 10_000"),
        ("CountVectorizer(analyzer='char_wb', ngram_range=(1, 10))", "['aa ' * 200] * 10_000"),
        ("FeatureHasher(input_type='string')", "[['x' * 480] * 100] * 10_000"),
    ],
)
def test_fit_transform_succeeds_within_address_space_limit(estimator, docs):
    code = f"""{MEMORY_LIMIT_PRELUDE}
        limit_address_space(150)
        print(quickbag.{estimator}.fit_transform({docs}).shape[0])
    """
    assert run_python(code, QUICKBAG_NUM_THREADS="2") == "10000"


@linux_only
def test_word_ngram_peak_memory_is_independent_of_thread_count():
    code = """
        import quickbag
        from quickbag._cli.timing import measure_peak_memory_in_process
        docs = [" ".join(f"w{i * step % 101}" for i in range(10_000)) for step in range(1, 101)] * 6
        vectorizer = quickbag.CountVectorizer(ngram_range=(1, 2), max_features=10)
        with quickbag.config_context(n_threads=THREADS):
            print(measure_peak_memory_in_process(lambda: lambda: vectorizer.fit_transform(docs)))
    """
    one_thread_peak, four_thread_peak = (
        int(run_python(code.replace("THREADS", thread_count))) for thread_count in "14"
    )
    assert four_thread_peak < 1.15 * one_thread_peak


@linux_only
def test_repeated_calls_do_not_leak_memory():
    code = f"""
        import contextlib, quickbag
        docs = ["Déjà vu, 中文 and some more words", b"bytes too"]
        analyzer = quickbag.Analyzer(stem=True, map_token=str.upper, ngram_range=(1, 2))
        fitted = quickbag.TfidfVectorizer(analyzer=analyzer).fit(docs)
        def measure_resident_bytes(call_count):
            for _ in range(call_count):
                fitted.transform(docs), analyzer(docs[0])
                quickbag.CountVectorizer(analyzer=lambda doc: doc.split()).fit(docs).vocabulary_
                with contextlib.suppress(ValueError):
                    quickbag.HashingVectorizer().transform([*docs, None])
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        before = measure_resident_bytes(1000)
        print(measure_resident_bytes({max(scale_size(100_000), 3000)}) - before)
    """
    assert int(run_python(code)) < 200_000


@linux_only
@pytest.mark.parametrize("batch_size", [40, 300, 900, 2000, 6000])
def test_retained_batches_occupy_at_most_125_percent_of_their_arrays(batch_size):
    code = f"""
        import resource, quickbag
        def get_resident_bytes():
            return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        docs = [" ".join(f"t{{i}}" for i in range(150))] * {batch_size}
        vectorizer = quickbag.HashingVectorizer()
        vectorizer.transform(docs)
        before = get_resident_bytes()
        batches = [vectorizer.transform(docs) for _ in range({120_000 // batch_size})]
        size = sum(X.data.nbytes + X.indices.nbytes + X.indptr.nbytes for X in batches)
        print((get_resident_bytes() - before) / size)
    """
    assert 0.5 < float(run_python(code)) <= 1.25


@linux_only
@pytest.mark.parametrize("max_n", [13, 100])
def test_min_df_bounds_memory_for_long_ngrams(max_n):
    code = f"""{MEMORY_LIMIT_PRELUDE}
        import random
        generator, words = random.Random(0), [f"w{{index}}" for index in range(3000)]
        docs = [" ".join(generator.choices(words, k=250)) for _ in range(2000)]
        limit_address_space(150)
        print(CountVectorizer(ngram_range=(1, {max_n}), min_df=2).fit_transform(docs).shape[0])
    """
    assert run_python(code, QUICKBAG_NUM_THREADS="1") == "2000"


@linux_only
def test_long_run_of_marks_never_aborts():
    code = f"""{MEMORY_LIMIT_PRELUDE}
        import os
        vectorizer = quickbag.HashingVectorizer(analyzer=quickbag.Analyzer())
        vectorizer.transform(["o\\u0308\\u0331"])
        docs = ["o" + "\\u0308\\u0331" * 1_500_000]
        for megabytes in range(8, 200, 12):
            if (pid := os.fork()) == 0:
                limit_address_space(megabytes)
                try:
                    os._exit(vectorizer.transform(docs).nnz)
                except MemoryError:
                    os._exit(2)
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    """
    assert set(run_python(code).split()) == {"1", "2"}
