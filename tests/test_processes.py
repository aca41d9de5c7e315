"""Child processes and signals."""

import multiprocessing

import pytest
from reference import (
    PARAGRAPHS,
    assert_same_matrix,
    linux_only,
    run_python,
)

from quickbag import TfidfVectorizer


@linux_only
def test_fit_works_after_fork():
    code = """
        import os, quickbag
        from pydoc_data.topics import topics
        fit = lambda: quickbag.TfidfVectorizer().fit_transform(list(topics.values()) * 5)
        X = fit()
        if os.fork() == 0:
            os._exit(int((fit() != X).nnz > 0))
        print(os.wait()[1])
    """
    assert run_python(code, QUICKBAG_NUM_THREADS="2") == "0"


@linux_only
def test_sigint_interrupts_fit_on_infinite_iterator():
    code = """
        import itertools, os, signal, threading, quickbag
        vectorizer = quickbag.CountVectorizer()
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            vectorizer.fit(itertools.repeat("some words " * 100))
        except KeyboardInterrupt:
            print("stopped", hasattr(vectorizer, "fixed_vocabulary_"))
    """
    assert run_python(code) == "stopped False"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start_method", multiprocessing.get_all_start_methods())
def test_transform_works_in_child_process(start_method):
    vectorizer = TfidfVectorizer(ngram_range=(1, 2))
    expected = vectorizer.fit_transform(PARAGRAPHS)
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        assert_same_matrix(pool.apply(vectorizer.transform, [PARAGRAPHS]), expected)


@linux_only
@pytest.mark.parametrize("n_threads", [1, 2])
@pytest.mark.parametrize(
    ("options", "document"),
    [
        (r"token_pattern=r'\S+#|\w+'", "'word,' * 2_000_000"),
        ("analyzer='char', ngram_range=(20_000, 20_000)", "'x' * 50_000_000"),
    ],
)
def test_signal_interrupts_one_slow_document(options, document, n_threads):
    """Each call would take far longer than the timeout."""
    code = f"""
        import signal, quickbag
        vectorizer, docs = quickbag.HashingVectorizer({options}), ["short " * 9000, {document}]
        vectorizer.transform(["compile the pattern"])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 1)
        try:
            vectorizer.transform(docs)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(code, timeout=60, QUICKBAG_NUM_THREADS=str(n_threads)) == "stopped"


@linux_only
def test_fork_during_first_use_of_a_table_does_not_deadlock():
    code = """
        import os, signal, threading, time, warnings
        from quickbag import Analyzer, TextStats
        warnings.simplefilter("ignore")
        stats, docs = TextStats(analyzer=Analyzer(strip_accents=True)), ["தமிழ் e\\u0301 " * 900]
        def fork_and_wait(function):
            if (pid := os.fork()) == 0:
                os._exit(function())
            return os.waitpid(pid, 0)[1] != 0
        def transform():
            signal.alarm(20)
            return len(stats.transform(docs)) - 1
        def run_trial(delay):
            threading.Thread(target=stats.transform, args=(docs,)).start()
            time.sleep(delay)
            return fork_and_wait(transform)
        print(any(fork_and_wait(lambda: run_trial(step * 5e-5)) for step in range(80)))
    """
    assert run_python(code) == "False"


@linux_only
@pytest.mark.parametrize(
    "options", ["analyzer=Analyzer(map_token=str.upper)", "strip_accents='ascii'"]
)
def test_exit_during_callbacks_of_daemon_threads_is_clean(options):
    code = f"""
        import atexit, os, sys, threading, time
        def transform_at_exit():
            assert HashingVectorizer({options}).transform(docs[:60]).shape[0] == 60
        # Registered before quickbag's handler, so it runs after it.
        atexit.register(transform_at_exit)
        from quickbag import Analyzer, HashingVectorizer
        docs = [" ".join(f"{{chr(row * 256)}}{{row}}t{{i}}" for i in range(200))
                for row in range(200)]
        def transform_forever():
            while True:
                HashingVectorizer({options}).transform(docs)
        for trial in range(6):
            if (pid := os.fork()) == 0:
                os.dup2(1, 2)
                threading.Thread(target=transform_forever, daemon=True).start()
                time.sleep(0.01 + trial * 0.02)
                sys.exit()
            print(os.waitpid(pid, 0)[1], end="", flush=True)
    """
    assert run_python(code, QUICKBAG_NUM_THREADS="3") == "000000"
