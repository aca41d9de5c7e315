"""Runs a user's callables in joblib's worker processes."""

from collections.abc import Callable, Iterable, Iterator

from quickbag import _native

MIN_DOCUMENTS = 32
"""Fewer documents are processed by the caller."""
ROUND_CHARACTERS = 1 << 26
"""The text that is read before it is distributed, which bounds the memory."""
DOCUMENT_OVERHEAD = 128
"""The cost of a document apart from its text, in characters."""
TASKS_PER_PROCESS = 16

type BatchFunction = Callable[[list[object], int], list[object]]
"""Takes documents and the row of the first, and returns one result for each."""


def map_in_processes(
    function: BatchFunction, documents: Iterable[object], first_row: int, process_count: int
) -> Iterator[object]:
    """Yield the result for each document, in order. Only the caller's thread reads `documents`."""
    from joblib import Parallel, delayed

    # With return_as="generator", an error in the consumer would leave tasks running. The garbage
    # collector then aborts them from any thread, which can deadlock joblib's pool.
    parallel = Parallel(process_count, batch_size=1)
    for documents_of_round in _iter_rounds(documents):
        count = len(documents_of_round)
        if count < MIN_DOCUMENTS:
            yield from function(documents_of_round, first_row)
        else:
            size = -(-count // (TASKS_PER_PROCESS * process_count))
            for results in parallel(
                delayed(function)(documents_of_round[start : start + size], first_row + start)
                for start in range(0, count, size)
            ):
                yield from results
        first_row += count


def _iter_rounds(documents: Iterable[object]) -> Iterator[list[object]]:
    batch: list[object] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += DOCUMENT_OVERHEAD + (len(document) if isinstance(document, str) else 0)
        if size >= ROUND_CHARACTERS and len(batch) >= MIN_DOCUMENTS:
            yield batch
            batch, size = [], 0
    yield batch


def pack_tokens(tokens: Iterable[object]) -> object:
    """Return a row of tokens in a form that is quick to pickle. Only a packed row is ``bytes``."""
    if isinstance(tokens, str):
        return tokens
    tokens = tokens if type(tokens) is list else list(tokens)
    return tokens if (packed := _native.pack_tokens(tokens)) is None else packed
