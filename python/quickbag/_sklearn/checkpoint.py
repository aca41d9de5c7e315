"""What a vectorizer keeps between ``partial_fit`` calls, and how a pickle stores it."""

from collections.abc import Collection, Mapping
from operator import is_
from typing import Any, NamedTuple

from quickbag._model.counts import CountAccumulator
from quickbag._sklearn.fingerprint import (
    PRUNING_PARAMETERS,
    UNSET,
    WEIGHTING_PARAMETERS,
    Fingerprint,
    ParameterFingerprint,
    find_differences,
    fingerprint_parameter,
    make_fingerprint,
)
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag._sklearn.state import State

FINALIZING_PARAMETERS = PRUNING_PARAMETERS + WEIGHTING_PARAMETERS

type ParameterValues = Mapping[str, object]


class Checkpoint(NamedTuple):
    accumulator: CountAccumulator
    fingerprint: Fingerprint
    """Of the parameters that produced the counts."""
    finalized_with: ParameterValues | None = None
    """The parameters with which ``vocabulary_`` and ``idf_`` were derived from these counts."""

    def find_changed_parameters(self, current: ParameterValues) -> set[str]:
        """Return the names in `current` that the fitted attributes do not reflect."""
        if (previous := self.finalized_with) is None:
            return set(current)
        if all(map(is_, current.values(), previous.values(), strict=True)):
            return set()
        # min_df=1 and min_df=1.0 are equal, but have different meanings.
        return {
            name
            for name, value in current.items()
            if type(value) is not type(previous[name]) or value != previous[name]
        }


def read_finalizing_parameters(vectorizer: SklearnEstimator) -> ParameterValues:
    return dict(
        zip(FINALIZING_PARAMETERS, map(vars(vectorizer).get, FINALIZING_PARAMETERS), strict=True)
    )


def pack_checkpoint(checkpoint: Checkpoint, vectorizer: SklearnEstimator) -> State:
    """Return the checkpoint as plain data.

    Only the fingerprints that differ from the vectorizer's are stored. The others are computed
    again on loading, because a function's code object differs between versions of Python.
    """
    fingerprint = checkpoint.fingerprint
    changed = find_differences(fingerprint, make_fingerprint(vectorizer))
    return {
        "counts": checkpoint.accumulator.pack(),
        "changed_parameters": {name: fingerprint.get(name, UNSET)[:2] for name in changed},
        "finalized_with": checkpoint.finalized_with,
    }


def unpack_checkpoint(packed: State, vectorizer: SklearnEstimator) -> Checkpoint:
    changed = {
        name: ParameterFingerprint(*data) for name, data in packed["changed_parameters"].items()
    }
    fingerprint = {**make_fingerprint(vectorizer), **changed}
    return Checkpoint(
        CountAccumulator.unpack(packed["counts"]), fingerprint, packed["finalized_with"]
    )


def upgrade_version_1(attributes: State, vectorizer: SklearnEstimator) -> None:
    """Replace version 1's three keys in the vectorizer's `attributes` with a packed checkpoint."""
    counted_with: dict[str, Any] = attributes.pop("_counted_with")
    current = vectorizer.get_params()
    # Version 1 stored any stop_words as a frozenset, even the name of a language.
    changed = {
        name: fingerprint_parameter(name, value)[:2]
        for name, value in counted_with.items()
        if not (
            isinstance(value, frozenset)
            and isinstance(current.get(name), Collection)
            and value == frozenset(current[name])
        )
    }
    is_stale = attributes.pop("_is_behind", False)
    attributes["_checkpoint"] = {
        "counts": attributes.pop("_tally"),
        "changed_parameters": changed,
        "finalized_with": None if is_stale else read_finalizing_parameters(vectorizer),
    }
