"""The progress bar."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

type ProgressCallback = Callable[[int, int], None]
"""Takes a number of finished documents, and their characters."""


@contextmanager
def open_progress_bar(document_count: int | None) -> Iterator[ProgressCallback]:
    from tqdm.auto import tqdm

    start, total_characters = time.perf_counter(), 0
    with tqdm(total=document_count, unit=" docs") as bar:

        def update_bar(finished_count: int, character_count: int) -> None:
            nonlocal total_characters
            total_characters += character_count
            speed = total_characters / 1e6 / max(time.perf_counter() - start, 1e-9)
            bar.set_postfix_str(f"{speed:,.1f} MB/s", refresh=False)
            bar.update(finished_count)

        yield update_bar
