"""Every example in the manual runs, and every public name has a docstring."""

import doctest
import gzip
import inspect
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import dask
import matplotlib
import pandas as pd
import pytest
from reference import PARAGRAPHS, get_corpus_path, load_corpus
from sklearn.metrics.pairwise import cosine_similarity

import quickbag
import quickbag.dask

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DEPRECATION_FILTERS = ["error::FutureWarning", "error::DeprecationWarning"]

# A search or cross-validation reports an exception in one of its fits as FitFailedWarning.
pytestmark = pytest.mark.filterwarnings(
    *DEPRECATION_FILTERS, "error::sklearn.exceptions.FitFailedWarning"
)

matplotlib.use("agg")


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_shell_command(command):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    env = os.environ | {"PATH": path, "PYTHONWARNINGS": ",".join(DEPRECATION_FILTERS)}
    subprocess.run(command, shell=True, check=True, env=env)


def run_page(page):
    namespace = {}
    for block in find_code_blocks(page, "python"):
        if block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
            with dask.config.set(scheduler="sync"):
                assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            namespace = test.globs
        else:
            exec(block, namespace)
    for block in find_code_blocks(page, "console"):
        for line in block.splitlines():
            run_shell_command(line.removeprefix("$ "))
    return namespace


@pytest.fixture(autouse=True)
def create_example_files(tmp_path, monkeypatch):
    """Create the input files of the examples in a temporary working directory."""
    monkeypatch.chdir(tmp_path)
    texts = [" ".join(paragraph.split()) for paragraph in PARAGRAPHS]
    labels = ["long" if len(text) > 100 else "short" for text in texts]
    frame = pd.DataFrame({"label": labels, "text": texts})
    frame.to_csv("reviews.csv")
    frame.to_parquet("new.parquet")
    frame.set_axis(["country", "name"], axis=1).to_csv("places.csv")
    Path("sms.tsv").write_text("\n".join(frame["label"] + "\t" + frame["text"]), "utf-8")
    Path("logs").mkdir()
    Path("logs/a.txt.gz").write_bytes(gzip.compress("\n".join(texts).encode()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples_run_and_links_resolve(page):
    run_page(page)
    for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists()


def test_readme_quick_start_writes_model():
    run_shell_command(
        find_code_blocks(PAGES[0], "sh")[0].partition("&&\n")[2].replace(".venv/bin/", "")
    )
    assert "except claus" in quickbag.load("help.qb").vocabulary_


def test_recipes_give_expected_results_on_corpora():
    Path("sms.tsv").write_bytes(get_corpus_path("sms.tsv").read_bytes())
    labels = get_corpus_path("imdb.labels").read_text().split()
    pd.DataFrame({"text": load_corpus("imdb"), "label": labels})[::5].to_csv("reviews.csv")
    countries = gzip.decompress(get_corpus_path("places.labels.gz").read_bytes()).decode().split()
    places = pd.DataFrame({"name": load_corpus("places"), "country": countries})
    places[places["country"].isin(["DE", "ES", "JP"])].to_csv("places.csv")
    namespace = run_page(ROOT / "docs/recipes.md")
    assert namespace["spam_accuracy"] > 0.97
    assert namespace["sentiment_accuracy"] > 0.83
    assert namespace["search"].predict(["Neustadt", "San Miguel"]).tolist() == ["DE", "ES"]
    assert namespace["features"].shape == (len(namespace["test"]), 53)
    train, X_train = namespace["train"], namespace["X_train"]
    for label in train["label"].unique():
        other_rows = X_train[1:][(train["label"] == label).to_numpy()[1:]]
        expected = cosine_similarity(X_train[:1], other_rows).mean()
        assert namespace["train_features"][f"similarity_{label}"][0] == pytest.approx(expected)
    assert namespace["batch"][:, -1].all()


def test_manual_has_examples_in_each_executed_language():
    for language in ("python", "console"):
        assert any(find_code_blocks(page, language) for page in PAGES), language


def iter_public_members(cls):
    """Yield the public methods and properties of `cls` that quickbag defines, with their names."""
    for name, member in inspect.getmembers_static(cls):
        owner = next((base for base in cls.__mro__ if name in vars(base)), object)
        is_public = not name.startswith("_") and owner.__module__.startswith("quickbag")
        if is_public and (inspect.isroutine(member) or isinstance(member, property)):
            yield name, getattr(cls, name)


@pytest.mark.parametrize("module", [quickbag, quickbag.inspect, quickbag.dask])
def test_public_names_have_docstrings(module):
    objects = {name: getattr(module, name) for name in module.__all__ if name != "__version__"}
    for class_name, cls in list(objects.items()):
        if inspect.isclass(cls):
            objects |= {f"{class_name}.{name}": member for name, member in iter_public_members(cls)}
    assert module is not quickbag or "TfidfVectorizer.transform" in objects
    # inspect.getdoc would accept a docstring inherited from scikit-learn. A dataclass or named
    # tuple without a docstring gets its signature as one.
    undocumented = [
        name
        for name, value in objects.items()
        if not value.__doc__ or value.__doc__.startswith(f"{name}(")
    ]
    assert undocumented == []
