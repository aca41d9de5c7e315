"""What the package offers to importers, type checkers and ``help``."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from reference import run_python

import quickbag

ESTIMATORS = [name for name in quickbag.__all__ if hasattr(getattr(quickbag, name), "get_params")]


def test_import_and_model_layer_need_neither_sklearn_nor_scipy():
    code = """
        import sys, quickbag
        quickbag.set_config, quickbag.__version__, quickbag.ModelFileError, dir(quickbag)
        from quickbag._io.documents import open_documents
        from quickbag._model import fit, records, weighting
        from quickbag._text.spec import TextSpec
        options = fit.FitOptions(tfidf=weighting.TfidfOptions())
        result = fit.fit(TextSpec(), options, open_documents(["aa bb"]))
        arrays = result.make_model(TextSpec()).transform(open_documents(["bb"]))
        print(arrays.indices, arrays.data, {"sklearn", "scipy"} & sys.modules.keys())
    """
    assert run_python(code) == "[1] [1.] set()"


def test_lazy_exports_equal_typed_exports():
    tree = ast.parse(Path(quickbag.__file__).read_text())
    typed = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert typed == set(quickbag.__all__) <= set(dir(quickbag))
    assert not hasattr(quickbag, "Vectorizer")


@pytest.mark.parametrize("name", ESTIMATORS)
def test_docstring_and_typed_signature_have_every_parameter(name):
    cls = getattr(quickbag, name)
    parameters = list(inspect.signature(cls).parameters)
    assert [parameter for parameter in parameters if f"\n{parameter} : " not in cls.__doc__] == []
    nodes = ast.walk(ast.parse(inspect.getsource(cls)))
    (arguments,) = (
        n.args for n in nodes if isinstance(n, ast.FunctionDef) and n.name == "__init__"
    )
    assert [argument.arg for argument in arguments.args[1:] + arguments.kwonlyargs] == parameters


def test_mypy_checks_user_code(tmp_path):
    (tmp_path / "program.py").write_text(
        "import quickbag\n"
        "vec = quickbag.TfidfVectorizer(min_df=2, analyzer=quickbag.Analyzer(stem=True))\n"
        "reveal_type(vec.fit(['text']).transform(['text']))\n"
        "reveal_type(next(quickbag.HashingVectorizer().transform_batches(['text'])))\n"
        "quickbag.TfidfVectorizer(min_dff=2)\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "program.py"]
    lines = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True
    ).stdout.splitlines()
    assert ["csr_matrix" in line for line in lines[:2]] == [True, True], lines
    assert 'Unexpected keyword argument "min_dff"' in lines[2]
    assert "Found 1 error" in lines[-1]
