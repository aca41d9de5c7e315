"""The models that are stored with each release of the file formats.

``python tests/stored_models.py DIRECTORY [PREFIX]`` writes a pickle, a model file and the expected
output of each model whose name starts with PREFIX, with the installed quickbag.
``test_stored_models.py`` opens every directory in ``fixtures``.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union

import quickbag
from quickbag import Analyzer, CountVectorizer, HashingVectorizer, TfidfVectorizer

ENGLISH = [
    "The cats were running in the gardens.",
    "A cat runs, and the dogs are barking!",
    "Café owners generously feed 2 running dogs",
    "<p>WIN a garden</p> &amp; call now",
]
CHINESE = ["我喜欢喝绿茶。", "他喜欢北京的天气", "今天天气很好,我们喝茶"]
QUERIES = ["Running cats feed the DOGS in a café garden", "我们喜欢绿茶", "", "call now, zebra"]
COUNTS = [[3, 0, 1, 0], [2, 0, 0, 0], [3, 1, 0, 0], [0, 2, 5, 0]]
COUNT_QUERIES = [[1, 1, 0, 2], [0, 0, 0, 0], [7, 0, 2, 0]]
FEATURES = [{"dog": 1, "cat": 2.5, "color": "red"}, {}]
STEMMING = {"stem": True, "stop_words": True}
# Each of these gives other terms under revisions 1 and 2 of the word rules.
REVISED_TEXTS = [
    "She won two medals, although Hugo won't say so. The Hôtel in New York City is thankful",
    "<audio controls loop hidden>Fuß\u00ad\nball</audio><![CDATA[Œuvre ٤٢]]> ℹ️ ㅎㅎㅜㅜ",
    "Пір'я та комп’ютер. İzmir'de bir ev. Il a du maïs et des avions",
    "他说的确实在理,结合成分子。すもももももももものうち。ลํานํ้า ང་ཁ།",
    "كارهاي فرهنگی انسانی می‌باشد",
]


def get_input(name):
    """Return the input of the model `name` for `compute_output`."""
    if name.startswith("words"):
        return REVISED_TEXTS
    if name.startswith(("feature-hasher", "jobs-dict")):
        return FEATURES
    if name.endswith("frame"):
        return pd.DataFrame(COUNT_QUERIES, columns=list("abcd"))
    return COUNT_QUERIES if name.startswith(("weights", "jobs-svd")) else QUERIES


def get_next_batch(name):
    """Return the batch with which the checkpoint `name` is resumed."""
    if name.startswith("words"):
        return REVISED_TEXTS[1:]
    return COUNTS[2:] if name.startswith("weights") else ENGLISH[2:]


def compute_output(model, X):
    """Return the feature names and the nonzero entries of ``model.transform(X)`` as JSON data."""
    if isinstance(model, Analyzer):
        return {"terms": [model(document) for document in X]}
    if type(model).__name__ == "SearchIndex":
        hits = model.search(X)
        return {"hits": [*map(list, hits[["query", "document"]].tolist())], "values": [*hits.score]}
    if hasattr(model, "predict_proba"):
        return {"labels": [*model.predict(X)], "values": [*model.predict_proba(X).ravel()]}
    result = model.transform(X)
    entries = sp.coo_array(result)
    has_names = hasattr(model, "get_feature_names_out")
    names = model.get_feature_names_out() if has_names else getattr(model, "vocabulary_", ())
    return {
        "type": type(result).__name__,
        "dtype": entries.dtype.name,
        "shape": list(entries.shape),
        "names": list(map(str, names)),
        "rows": entries.row.tolist(),
        "columns": entries.col.tolist(),
        "values": entries.data.tolist(),
    }


def build_models():
    """Return the models that are stored both as a pickle and as a model file."""
    edited = CountVectorizer().fit(ENGLISH)
    edited.vocabulary_["zebra"] = edited.vocabulary_["cats"]
    analyzer = Analyzer(
        **STEMMING, map_token={"Dogs": "hounds", "feed": None}, strip_html=True, ngram_range=(1, 2)
    )
    frame = pd.DataFrame(COUNTS, columns=list("abcd"))
    return {
        "analyzer": analyzer,
        "analyzer-french": Analyzer("fr", stem=True, stop_words={"le", "in"}, strip_accents=True),
        "count": CountVectorizer(ngram_range=(1, 2), stop_words="english").fit(ENGLISH),
        "count-char": CountVectorizer(analyzer="char_wb", dtype=np.int16, min_df=3).fit(ENGLISH),
        "count-edited": edited,
        "count-fixed": CountVectorizer(vocabulary=["dogs", "cats"], binary=True).fit(ENGLISH),
        "count-unfitted": CountVectorizer(vocabulary={"dogs": 1, "cats": 0}),
        "tfidf": TfidfVectorizer(sublinear_tf=True, dtype=np.float32).fit(ENGLISH),
        "tfidf-stems": TfidfVectorizer(analyzer=analyzer, norm="l1").fit(ENGLISH),
        "tfidf-chinese": TfidfVectorizer(analyzer=Analyzer("chinese")).fit(CHINESE),
        "hashing": HashingVectorizer(ngram_range=(1, 2)),
        "hashing-stems": HashingVectorizer(analyzer=Analyzer(**STEMMING), n_features=64),
        "hashing-chinese": HashingVectorizer(analyzer=Analyzer(), norm=None),
        "feature-hasher": quickbag.FeatureHasher(n_features=32),
        "sequences": quickbag.SequenceVectorizer(unknown="index", max_length=6).fit(ENGLISH),
        "sequences-stems": quickbag.SequenceVectorizer(analyzer=Analyzer(**STEMMING)).fit(ENGLISH),
        "text-stats": quickbag.TextStats(
            vocabulary=["cats", "the"], word_lists={"offer": ["win", "call now"]}
        ).fit(),
        "weights-tfidf": quickbag.TfidfTransformer(norm="l1").fit(COUNTS),
        "weights-tfidf-frame": quickbag.TfidfTransformer().fit(frame),
        "weights-term": quickbag.TermWeighter(tf="log", idf="plain").fit(COUNTS),
        "weights-bm25": quickbag.BM25Transformer(k1=1.2).fit(COUNTS),
        "pipeline": make_pipeline(CountVectorizer(), quickbag.BM25Transformer()).fit(ENGLISH),
    }


def build_word_rule_models():
    """Return models whose output on `REVISED_TEXTS` depends on the revision of the word rules."""
    analyzers = {
        "english": Analyzer(**STEMMING, strip_html=True, ngram_range=(1, 2)),
        "own-list": Analyzer(stop_words=["won't", "say-so"], strip_accents=True, emoji=True),
        "french": Analyzer("fr", **STEMMING, lowercase=False, strip_accents=True),
        "persian": Analyzer("fa", stem=True),
        "turkish": Analyzer("tr", stop_words=True, token_pattern=r"\w+"),
        "characters": Analyzer("uk", unit="char_wb", ngram_range=(2, 2)),
    }
    word_lists = {"places": ["new york", "new york city"], "thanks": ["thank*"]}
    return {f"words-{name}": analyzer for name, analyzer in analyzers.items()} | {
        "words-tfidf": TfidfVectorizer(analyzer=Analyzer("uk", stop_words="en")).fit(REVISED_TEXTS),
        "words-hashing": HashingVectorizer(analyzer=Analyzer(**STEMMING), norm=None),
        "words-sequences": quickbag.SequenceVectorizer().fit(REVISED_TEXTS),
        "words-text-stats": quickbag.TextStats(word_lists=word_lists).fit(),
    }


def build_job_models():
    """Return models of the classes that version 1 of the formats lacks."""
    union = make_union(
        TfidfVectorizer(analyzer=Analyzer(**STEMMING, missing="empty")),
        make_pipeline(CountVectorizer(), quickbag.TruncatedSVD(2, random_state=0)),
    )
    labels = ["pets", "pets", "food", "spam"]
    index = quickbag.SearchIndex(Analyzer(**STEMMING)).add(ENGLISH + CHINESE, ids=list("abcdefg"))
    return {
        "jobs-dict": quickbag.DictVectorizer().fit(FEATURES),
        "jobs-svd": quickbag.TruncatedSVD(2, random_state=0).fit(sp.csr_array(COUNTS)),
        "jobs-linear": make_pipeline(union, LogisticRegression()).fit(ENGLISH, labels),
        "jobs-bayes": make_pipeline(CountVectorizer(), MultinomialNB()).fit(ENGLISH, labels),
        "jobs-search": index.remove(["b"]),
    }


def build_pickled_models():
    """Return the models that a model file cannot hold."""
    return {
        "count-callable": CountVectorizer(tokenizer=str.split, token_pattern=None).fit(ENGLISH),
        "count-integer-tokens": CountVectorizer(analyzer=str.encode).fit(ENGLISH),
        "text-stats-pandas": quickbag.TextStats().set_output(transform="pandas").fit(),
    }


def build_checkpoints():
    """Return models after one ``partial_fit`` call."""
    batch, used = ENGLISH[:2], TfidfVectorizer(analyzer=Analyzer(stop_words="en", stem=True))
    used.partial_fit(batch).transform(QUERIES)
    mapped = Analyzer(map_token={"cats": "cat"}, stop_words=["the", "a"])
    return {
        "checkpoint": TfidfVectorizer(min_df=2, stop_words=["in"]).partial_fit(batch),
        "words-checkpoint": CountVectorizer(analyzer=Analyzer(**STEMMING)).partial_fit(
            REVISED_TEXTS[:1]
        ),
        "checkpoint-used": used,
        "checkpoint-fixed": TfidfVectorizer(vocabulary=["dogs", "garden"]).partial_fit(batch),
        "checkpoint-mapping": CountVectorizer(analyzer=mapped).partial_fit(batch),
        "checkpoint-callable": CountVectorizer(analyzer=str.split).partial_fit(batch),
        "weights-tfidf-checkpoint": quickbag.TfidfTransformer().partial_fit(COUNTS[:2]),
        "weights-bm25-checkpoint": quickbag.BM25Transformer().partial_fit(COUNTS[:2]),
    }


def write_fixtures(directory, prefix=""):
    directory.mkdir(parents=True)
    saved_models = build_models() | build_word_rule_models() | build_job_models()
    groups = saved_models, build_pickled_models(), build_checkpoints()
    models, pickled_models, checkpoints = (
        {name: model for name, model in group.items() if name.startswith(prefix)}
        for group in groups
    )
    expected = {}
    for name, model in (models | pickled_models | checkpoints).items():
        (directory / f"{name}.pickle").write_bytes(pickle.dumps(model))
        if name in models:
            quickbag.save(model, directory / f"{name}.qb")
        expected[name] = compute_output(model, get_input(name))
    for name, model in checkpoints.items():
        resumed = model.partial_fit(get_next_batch(name))
        expected[f"{name}, resumed"] = compute_output(resumed, get_input(name))
    lines = (f"{json.dumps(name)}: {json.dumps(output)}" for name, output in expected.items())
    (directory / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]), *sys.argv[2:])
