"""Time `top_k` and `SearchIndex` beside their peers: ``python -m benches.search [SECTION ...]``.

It needs sp_matmul_rs, bm25s, bm25q, numba and tantivy, and the corpora in QUICKBAG_CORPORA. Both
sides get two threads. The search peers get token lists, while quickbag also tokenizes.
"""

import os
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import quickbag
from benches.corpora import load_corpus
from quickbag._cli.timing import Call, compute_median_ratio, describe_machine, time_interleaved

THREAD_COUNT, ROUND_COUNT, K = 2, 3, 10
NAME_OPTIONS = {"analyzer": "char_wb", "ngram_range": (3, 3)}
ANALYZER = quickbag.Analyzer(min_length=1)

type Tokens = list[list[str]]
type BatchSearch = Callable[[Tokens], Any]
"""Returns the scores of the best `K` documents of each query."""


def load_docs(name: str) -> list[str]:
    return load_corpus(str(Path(os.environ["QUICKBAG_CORPORA"], f"{name}.jsonl.gz")))


def print_comparison(job: str, target: str, call: Call, peers: Mapping[str, Call]) -> None:
    seconds = time_interleaved({"quickbag": call, **peers}, ROUND_COUNT)
    own = seconds.pop("quickbag")
    ratios = [f"{compute_median_ratio(each, own):.1f}x {name}" for name, each in seconds.items()]
    milliseconds = 1e3 * statistics.median(own)
    print(f"{job:<44}{milliseconds:8.1f} ms  {', '.join(ratios)}  (target {target})", flush=True)


def compare_top_k(
    corpus: str, row_count: int, threshold: float | None, target: int, **options: Any
) -> None:
    from sp_matmul_rs import sp_matmul_topn

    docs = load_docs(corpus)
    docs = [docs[i] for i in np.random.default_rng(0).permutation(len(docs))[:row_count]]
    X = quickbag.TfidfVectorizer(**options).fit_transform(docs)
    call = partial(quickbag.top_k, X, X, K, threshold)
    peer = partial(sp_matmul_topn, X, X.T.tocsr(), K, threshold, sort=True, n_threads=THREAD_COUNT)
    np.testing.assert_allclose(call().data, peer().data, rtol=1e-12)
    job = f"top_k, {len(docs):,} {corpus}, threshold {threshold}"
    print_comparison(job, f"{target}x", call, {"sp_matmul_rs": peer})


def make_bm25s(module_name: str, corpus: Any) -> BatchSearch:
    retriever = __import__(module_name).BM25(backend="numba", csc_backend="scipy")
    retriever.index(corpus, show_progress=False)

    def search(queries: Tokens) -> Any:
        thread_count = min(THREAD_COUNT, len(queries))
        return retriever.retrieve(queries, k=K, n_threads=thread_count, show_progress=False).scores

    # numba compiles each path on its first call.
    for query_count in (1, 2):
        search([corpus[0] + corpus[1]] * query_count)
    return search


def make_sparse_product(docs: list[str]) -> BatchSearch:
    from sp_matmul_rs import sp_matmul_topn

    vectorizer = quickbag.CountVectorizer(analyzer=ANALYZER, dtype=np.float32)
    weights = quickbag.BM25Transformer().fit_transform(vectorizer.fit_transform(docs)).T.tocsr()
    counter = quickbag.CountVectorizer(
        analyzer=list, vocabulary=vectorizer.vocabulary_, dtype=weights.dtype
    )
    return lambda queries: sp_matmul_topn(
        counter.transform(queries), weights, K, sort=True, n_threads=THREAD_COUNT
    )


def build_tantivy_index(docs: list[str]) -> Any:
    import tantivy

    schema = tantivy.SchemaBuilder().add_text_field("text", index_option="freq").build()
    index = tantivy.Index(schema)
    writer = index.writer(1_000_000_000, THREAD_COUNT)
    for doc in docs:
        writer.add_document(tantivy.Document(text=doc))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def make_tantivy(docs: list[str]) -> BatchSearch:
    """Its scores differ: it rounds document lengths, and has k1 = 1.2."""
    from tantivy import Occur, Query

    index = build_tantivy_index(docs)
    searcher, schema, pool = index.searcher(), index.schema, ThreadPoolExecutor(THREAD_COUNT)

    def search(tokens: list[str]) -> Any:
        terms = [Query.term_query(schema, "text", token, index_option="freq") for token in tokens]
        query = Query.boolean_query([(Occur.Should, term) for term in terms])
        return searcher.search(query, K, count=False).hits

    return lambda queries: list(pool.map(search, queries))


def sample_queries(docs: list[str], word_count: int, query_count: int) -> Tokens:
    """Return words drawn from one random document each, so frequent words are frequent."""
    rng = np.random.default_rng(word_count)
    sources = ANALYZER.tokenize([docs[i] for i in rng.integers(len(docs), size=query_count)])
    return [rng.choice(tokens, word_count).tolist() for tokens in sources if tokens]


def compare_batches(
    name: str, docs: list[str], peers: Mapping[str, BatchSearch], query_count: int, target: str
) -> quickbag.SearchIndex:
    index = quickbag.SearchIndex().add(docs)
    for word_count in (4, 20):
        texts = [" ".join(tokens) for tokens in sample_queries(docs, word_count, query_count)]
        queries = ANALYZER.tokenize(texts)
        expected = peers["bm25s"](queries)
        np.testing.assert_allclose(index.search(texts, K).score, expected[expected > 0], rtol=1e-4)
        calls = {peer: partial(search, queries) for peer, search in peers.items()}
        job = f"BM25, {name}, {len(texts):,} {word_count}-word queries"
        print_comparison(job, target, partial(index.search, texts, K), calls)
    return index


def compare_search(corpus: str) -> None:
    docs = load_docs(corpus)
    tokens = ANALYZER.tokenize(docs)
    peers = {name: make_bm25s(name, tokens) for name in ("bm25s", "bm25q")}
    peers |= {"sp_matmul_rs": make_sparse_product(docs), "tantivy": make_tantivy(docs)}
    index = compare_batches(corpus, docs, peers, 1000, "4x bm25s, 2x all")
    queries = sample_queries(docs, 4, 500)
    texts = [" ".join(query) for query in queries]
    print_comparison(
        f"BM25, {corpus}, {len(texts)} single queries",
        "3x",
        lambda: [index.search(text, K) for text in texts],
        {"bm25s": lambda: [peers["bm25s"]([query]) for query in queries]},
    )
    print_comparison(
        f"Indexing, {corpus}",
        "5x",
        lambda: quickbag.SearchIndex().add(docs).search(texts[0]),
        {"tantivy": partial(build_tantivy_index, docs)},
    )


def compare_million_documents(mean_length: int = 50) -> None:
    """The documents are shorter than reviews, so that the peers index them in a minute."""
    counts = Counter(token for tokens in ANALYZER.tokenize(load_docs("imdb")) for token in tokens)
    pool = np.array(list(counts), object).repeat(list(counts.values()))
    rng = np.random.default_rng(0)
    lengths = rng.integers(mean_length // 5, mean_length * 9 // 5 + 1, 1_000_000)
    words = pool[rng.integers(len(pool), size=lengths.sum())]
    tokens = [each.tolist() for each in np.split(words, lengths.cumsum()[:-1])]
    docs = list(map(" ".join, tokens))
    peers = {"bm25s": make_bm25s("bm25s", tokens), "tantivy": make_tantivy(docs)}
    del tokens, words
    compare_batches("a million", docs, peers, 200, "2x all")


SECTIONS: dict[str, list[Call]] = {
    "names": [
        partial(compare_top_k, "places", 100_000, 0.8, 10, **NAME_OPTIONS),
        partial(compare_top_k, "places", 100_000, None, 4, **NAME_OPTIONS),
    ],
    "reviews": [partial(compare_top_k, "imdb", 25_000, None, 4)],
    "search": [partial(compare_search, "imdb")],
    "other-matches": [
        partial(compare_top_k, "tweets", 30_000, 0.8, 10),
        partial(compare_top_k, "tweets", 30_000, None, 4),
        partial(compare_top_k, "ru", 10_000, None, 4, **NAME_OPTIONS),
        partial(compare_top_k, "zh", 20_000, None, 4, analyzer=ANALYZER),
    ],
    "other-search": [partial(compare_search, name) for name in ("tweets", "de", "hi")],
    "million": [compare_million_documents],
}
DEFAULT_SECTIONS = ("names", "reviews", "search")

if __name__ == "__main__":
    quickbag.set_config(n_threads=THREAD_COUNT)
    print(describe_machine())
    for section in sys.argv[1:] or DEFAULT_SECTIONS:
        for compare in SECTIONS[section]:
            compare()
