"""Decodes a file into blocks of whole UTF-8 lines."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import BLOCK_BYTES
from quickbag._native import count_lines

SAMPLE_LINE_COUNT = 200
SAMPLE_BYTES = 1 << 16
# UTF-32 precedes UTF-16, whose little-endian mark is a prefix of its own.
BYTE_ORDER_MARKS = {
    "utf-8": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
BINARY_BYTE = re.compile(rb"[\x00\x02-\x06\x0e-\x19]")
MAX_BINARY_FRACTION = 0.02


class TextBlock(NamedTuple):
    data: bytes
    """Whole lines in UTF-8 that end in LF or CRLF. A CR anywhere else is text."""
    line_number: int
    """The number of the first line, from 1."""


class TextStream:
    """The blocks of a file, which can be iterated once."""

    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        self._blocks = _read_blocks(file, options)
        self.head = next(self._blocks, TextBlock(b"", 1))
        lines = self.head.data.split(b"\n", SAMPLE_LINE_COUNT)
        sample_size = sum(len(line) + 1 for line in lines[:SAMPLE_LINE_COUNT])
        self.sample = self.head.data[:sample_size]
        """The first lines."""

    def __iter__(self) -> Iterator[TextBlock]:
        if self.head.data:
            yield self.head
        yield from self._blocks

    def skip_lines(self, line_count: int) -> None:
        """Remove `line_count` lines of the sample from the start of the stream."""
        lines = self.head.data.split(b"\n", line_count)
        rest = lines[line_count] if len(lines) > line_count else b""
        self.head = TextBlock(rest, self.head.line_number + line_count)

    def strip_blank_tail(self, report: Callable[[str], None]) -> Iterator[TextBlock]:
        """Yield the blocks without the blank lines at the end of the file, and `report` those."""
        blank_blocks: list[TextBlock] = []
        for block in self:
            end = _find_blank_tail(block.data)
            if end:
                yield from blank_blocks
                blank_blocks = []
                yield block._replace(data=block.data[:end])
            if tail := block.data[end:]:
                line_number = block.line_number + count_lines(block.data[:end])
                blank_blocks.append(TextBlock(tail, line_number))
        if blank_blocks:
            report(f"skipped the blank lines at its end, from line {blank_blocks[0].line_number}.")


def _find_blank_tail(data: bytes) -> int:
    """Return the offset after the last line of `data` that is not blank."""
    end = len(data)
    while end:
        line_start = data.rfind(b"\n", 0, end - 1) + 1
        if not data[line_start:end].isspace():
            break
        end = line_start
    return end


def decode_file(data: bytes, options: ReadOptions) -> str:
    """Return the text of a whole file, with LF line ends and no byte order mark."""
    _check_is_text(data, options.encoding)
    try:
        text = data.decode(options.encoding, options.decode_error)
    except UnicodeDecodeError as error:
        raise _make_line_error(error, 1, options.encoding) from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def describe_decode_error(error: UnicodeDecodeError, location: str, encoding: str) -> str:
    """Return the message for `error`, which occurred at `location`, such as "line 3"."""
    return (
        f"{location} is not {encoding} text: it has the byte {error.object[error.start]:#04x}. "
        "Give the encoding, as in --encoding cp1252, or use --decode-error replace."
    )


def _make_line_error(error: UnicodeDecodeError, line_number: int, encoding: str) -> ValueError:
    prefix = error.object[: error.start].decode(encoding, "replace")
    line_number += prefix.count("\n") or prefix.count("\r")
    return ValueError(describe_decode_error(error, f"line {line_number}", encoding))


def _check_is_text(head: bytes, encoding: str) -> None:
    """Reject bytes that `encoding` might decode without an error, but to meaningless text."""
    for name, marks in BYTE_ORDER_MARKS.items():
        if head.startswith(marks):
            if encoding.startswith(name):
                return
            raise ValueError(
                f"it starts with the byte order mark of {name}, but --encoding is {encoding}. "
                f"Give --encoding {name}."
            )
    sample = head[:4096]
    binary_count = len(BINARY_BYTE.findall(sample))
    is_binary = binary_count > max(2, MAX_BINARY_FRACTION * len(sample))
    if is_binary and not encoding.startswith(("utf-16", "utf-32", "iso2022")):
        raise ValueError(
            "it is a binary file, not text. For UTF-16 without a byte order mark, give "
            "--encoding utf-16-le or utf-16-be."
        )


def _read_blocks(file: BinaryIO, options: ReadOptions) -> Iterator[TextBlock]:
    chunk = file.read(max(BLOCK_BYTES, SAMPLE_BYTES))
    _check_is_text(chunk, options.encoding)
    decoder = codecs.getincrementaldecoder(options.encoding)(options.decode_error)
    is_strict_utf8 = (options.encoding, options.decode_error) == ("utf-8", "strict")
    line_number, line_end = 1, b""
    pending: list[bytes] = []
    try:
        while chunk or pending:
            data = chunk if is_strict_utf8 else decoder.decode(chunk, final=not chunk).encode()
            line_end = line_end or _detect_line_end(data)
            # A final CR may be the first half of a CRLF.
            end = data.rfind(line_end, 0, len(data) - data.endswith(b"\r")) + 1
            end += line_end == b"\r" and data.startswith(b"\n", end)
            if end or not chunk:
                block = _normalize_lines(b"".join([*pending, memoryview(data)[:end]]), line_end)
                pending = []
                _validate_utf8(block)
                if block:
                    yield TextBlock(block, line_number)
                line_number += count_lines(block)
            if chunk:
                pending.append(data[end:])
                chunk = file.read(BLOCK_BYTES)
    except UnicodeDecodeError as error:
        raise _make_line_error(error, line_number, options.encoding) from error


def view_as_string(data: bytes) -> pa.Array:
    """Return an array whose only string is `data`, without copying or validating it."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(data))


def _validate_utf8(data: bytes) -> None:
    # Arrow is several times faster than `bytes.decode`, but does not locate the error.
    try:
        view_as_string(data).validate(full=True)
    except pa.ArrowInvalid:
        data.decode()


def _detect_line_end(head: bytes) -> bytes:
    """Return CR if it ends most of the lines in `head`, as in Macintosh CSV, and otherwise LF."""
    sample = head[:SAMPLE_BYTES]
    if b"\r" not in sample:
        return b"\n"
    unquoted = re.sub(rb'"[^"]*+"', b"", sample)
    lone_count = len(re.findall(rb"\r(?![\r\n])", unquoted))
    return b"\r" if lone_count > unquoted.count(b"\n") or b"\n" not in head else b"\n"


def _normalize_lines(block: bytes, line_end: bytes) -> bytes:
    if line_end == b"\r":
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    elif b"\r" in block and b"\r\r\n" in block:
        # Python's csv module writes this on Windows when the file lacks newline="".
        block = re.sub(rb"\r\r+\n", b"\r\n", block)
    if codecs.BOM_UTF8[:1] in block:
        # Concatenated files have a byte order mark at the start of each.
        block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return block
