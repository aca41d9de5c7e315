"""Predictor."""

from collections.abc import Callable
from typing import Any, Literal, NoReturn, final

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._errors import ModelFileError
from quickbag._io.atomic import FilePath
from quickbag._io.containers import Column
from quickbag._model.linear import LinearPipeline, restore_linear_pipeline
from quickbag._model.records import read_record, report_corruption
from quickbag._model.restore import UnusableModelError

type Output = Literal["labels", "probabilities", "scores"]
type Method = Callable[[Column], NDArray[np.float64]]


@final
class Predictor:
    """Serve a saved pipeline that ends in a classifier or regressor.

    It gives the pipeline's results, and imports neither scikit-learn nor SciPy. It is immutable, so
    threads and forked processes may share it. Documents may be any iterable of ``str`` or
    ``bytes``, or a pandas, Polars or Arrow column.

    Parameters
    ----------
    path : str or path
        A file that `quickbag.save` or ``quickbag train`` wrote.
    allow_file_input : bool, default=False
        Accept a model with ``input="filename"``, which opens the file that each document names.

    Raises
    ------
    ModelFileError
        If `quickbag.load` would, or if the file holds no fitted vectorizer and final estimator.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> from sklearn.pipeline import make_pipeline
    >>> import quickbag
    >>> model = make_pipeline(quickbag.CountVectorizer(), MultinomialNB())
    >>> model = model.fit(["win cash", "see you"], ["spam", "ham"])
    >>> with TemporaryDirectory() as directory:
    ...     quickbag.save(model, f"{directory}/spam.qb")
    ...     predictor = quickbag.Predictor(f"{directory}/spam.qb")
    >>> predictor.predict(["cash now"]).tolist(), predictor.classes_.tolist()
    (['spam'], ['ham', 'spam'])
    >>> predictor.predict_proba(["cash now"]).round(2)
    array([[0.33, 0.67]])
    """

    __slots__ = ("__weakref__", "_labels", "_model", "_path", "_short_text_model")
    _labels: NDArray[Any] | None
    """What a class index selects from. None if `predict` returns no labels."""
    _model: LinearPipeline
    _path: FilePath
    _short_text_model: _native.ShortTextModel | None

    def __init__(self, path: FilePath, allow_file_input: bool = False) -> None:
        record = read_record(path, allow_file_input)
        try:
            with report_corruption(path):
                model = restore_linear_pipeline(record)
                short_text_model = model.make_short_text_model()
        except UnusableModelError as error:
            raise ModelFileError(f"Predictor cannot serve {path}: {error}") from None
        if model.classes is not None:
            model.classes.flags.writeable = False
        set_attribute = super().__setattr__
        set_attribute("_labels", None if model.is_multilabel else model.classes)
        set_attribute("_model", model)
        set_attribute("_path", path)
        set_attribute("_short_text_model", short_text_model)

    def predict(self, documents: Column) -> NDArray[Any]:
        """Return each document's label, or a regressor's value.

        A multilabel classifier gives a dense row of 0 and 1, with a column for each class.
        """
        if (labels := self._labels) is not None:
            predicted: NDArray[Any] = labels[self._compute_output(documents, "labels")]
            return predicted
        return self._compute_output(documents, "labels" if self._model.is_multilabel else "scores")

    @property
    def predict_proba(self) -> Method:
        """``predict_proba(documents)`` returns a probability for each document and class.

        As on the pipeline, it is absent if the final estimator has no probabilities.
        """
        if not self._model.has_probabilities:
            self._raise_missing_attribute("predict_proba")
        return self._compute_probabilities

    @property
    def decision_function(self) -> Method:
        """``decision_function(documents)`` returns a score for each document and class.

        With two classes it returns only the score of the second. As on the pipeline, it is absent
        for naive Bayes and regressors.
        """
        if not self._model.has_decision_function:
            self._raise_missing_attribute("decision_function")
        return self._compute_scores

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of the scores. It is absent for a regressor."""
        if self._model.classes is None:
            self._raise_missing_attribute("classes_")
        return self._model.classes

    def _compute_probabilities(self, documents: Column) -> NDArray[np.float64]:
        return self._compute_output(documents, "probabilities")

    def _compute_scores(self, documents: Column) -> NDArray[np.float64]:
        return self._compute_output(documents, "scores")

    def _compute_output(self, documents: Column, output: Output) -> NDArray[Any]:
        model = self._short_text_model
        if model is not None and (result := model.predict(documents, output)) is not None:
            return result
        scores = self._model.compute_scores(self._model.open_source(documents))
        return self._model.decision.convert(scores, output)

    def _raise_missing_attribute(self, name: str) -> NoReturn:
        raise AttributeError(f"The final estimator of {self._path} has no {name}.")

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"A Predictor is immutable, so {name} cannot be changed.")

    __delattr__ = __setattr__

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A Predictor cannot be pickled or copied. Pass its path, and open that in each process."
        )

    def __repr__(self) -> str:
        return f"Predictor({self._path!r})"
