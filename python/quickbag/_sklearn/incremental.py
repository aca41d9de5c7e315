"""``partial_fit`` and ``merge``: counts are added at once, and pruned when the model is used."""

from typing import Self

from quickbag._io.documents import DocumentSource
from quickbag._model import fit as fitting
from quickbag._model.counts import CountAccumulator, count_candidate_terms
from quickbag._model.fit import FitOptions
from quickbag._native import TermCounts
from quickbag._sklearn import params
from quickbag._sklearn.checkpoint import (
    Checkpoint,
    pack_checkpoint,
    read_finalizing_parameters,
    unpack_checkpoint,
    upgrade_version_1,
)
from quickbag._sklearn.fingerprint import (
    PRUNING_PARAMETERS,
    Fingerprint,
    check_same_terms,
    make_fingerprint,
)
from quickbag._sklearn.state import State, Transaction, take_snapshot
from quickbag._sklearn.vectorizer import BaseVectorizer
from quickbag._text.pipeline import compile_pipeline


class IncrementalVectorizer(BaseVectorizer):
    def __getstate__(self) -> State:
        snapshot = take_snapshot(self)
        state = super(IncrementalVectorizer, snapshot).__getstate__()
        state.pop("_checkpoint", None)
        if snapshot._checkpoint is not None:
            state["_checkpoint"] = pack_checkpoint(snapshot._checkpoint, snapshot)
        return state

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        if "_tally" in state:
            upgrade_version_1(self.__dict__, self)
        if packed := vars(self).get("_checkpoint"):
            self._checkpoint = unpack_checkpoint(packed, self)

    def _get_snapshot(self) -> Self:
        snapshot = take_snapshot(self)
        checkpoint = snapshot._checkpoint
        if checkpoint and checkpoint.find_changed_parameters(read_finalizing_parameters(snapshot)):
            return self._finalize_partial_fit()
        return snapshot

    def _add_batch(self, source: DocumentSource) -> None:
        fingerprint = make_fingerprint(self)
        transaction = self._begin_batch(fingerprint)
        pipeline = compile_pipeline(params.read_text_spec(self))
        counts = count_candidate_terms(pipeline, source, transaction.staged._get_fixed_vocabulary())
        self._commit_batch(transaction, counts, fingerprint)

    def _merge_checkpoint(self, other: Checkpoint | None) -> None:
        if other is None:
            raise ValueError("Cannot merge: other has no term counts. Only partial_fit keeps them.")
        fingerprint = make_fingerprint(self)
        transaction = self._begin_batch(fingerprint)
        own = transaction.staged._checkpoint or other
        check_same_terms("merge", self=own.fingerprint, other=other.fingerprint)
        self._commit_batch(transaction, other.accumulator.get_total(), fingerprint)

    def _begin_batch(self, fingerprint: Fingerprint) -> Transaction[Self]:
        """Return a transaction whose staged copy has a checkpoint that matches `fingerprint`."""
        self._reject_fit_overrides("partial_fit")
        transaction = Transaction(self)
        staged = transaction.staged
        if staged._checkpoint is not None:
            check_same_terms("add a batch", before=staged._checkpoint.fingerprint, now=fingerprint)
            return transaction
        if "_tfidf" in vars(staged) or ("vocabulary_" in vars(staged) and self.vocabulary is None):
            raise ValueError(
                "partial_fit cannot follow fit or load, which discard the term counts. "
                f"Call it on an unfitted {type(self).__name__}."
            )
        self._validate_parameters()
        staged._prepare_fit()
        staged._checkpoint = Checkpoint(CountAccumulator(), fingerprint)
        return transaction

    def _commit_batch(
        self, transaction: Transaction[Self], counts: TermCounts, fingerprint: Fingerprint
    ) -> None:
        """Add `counts`. If another thread commits first, they are added to its result."""
        while (checkpoint := transaction.staged._checkpoint) is not None:
            accumulator = checkpoint.accumulator.add(counts)
            transaction.staged._checkpoint = Checkpoint(accumulator, checkpoint.fingerprint)
            if transaction.commit(requires_unchanged=["_checkpoint"]):
                return
            transaction = self._begin_batch(fingerprint)

    def _finalize_partial_fit(self) -> Self:
        """Derive the fitted attributes from the counts if they are stale, and return a snapshot."""
        transaction = Transaction(self)
        staged, checkpoint = transaction.staged, transaction.staged._checkpoint
        parameters = read_finalizing_parameters(staged)
        if checkpoint is None or not (changed := checkpoint.find_changed_parameters(parameters)):
            return staged
        staged._validate_parameters()
        staged._derive_attributes(checkpoint.accumulator.get_total(), changed)
        staged._checkpoint = checkpoint._replace(finalized_with=parameters)
        if transaction.commit(requires_unchanged=["_checkpoint"]):
            return staged
        # If another reader has finalized, its vocabulary_ is the one that receives edits.
        current = take_snapshot(self)
        is_stale = current._checkpoint and current._checkpoint.find_changed_parameters(parameters)
        return staged if is_stale else current

    def _derive_attributes(self, counts: TermCounts, changed: set[str]) -> None:
        """Replace the attributes that depend on `changed` parameters. Others keep their edits."""
        options, ranking = (
            self._read_fit_options(),
            ("binary", "dtype") if self.max_features else (),
        )
        if changed.intersection(PRUNING_PARAMETERS + ranking):
            result = fitting.fit_counts(counts, options)
            self._assign_vocabulary(result)
            self._assign_weights(result)
        else:
            self._update_weights(counts, options, changed)

    def _update_weights(self, counts: TermCounts, options: FitOptions, changed: set[str]) -> None:
        """Counts have no weights."""
