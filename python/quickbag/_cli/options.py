"""The click options that the commands share."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import click
from click import Choice, IntRange, option

from quickbag._cli.readers.options import DecodeError, Format
from quickbag._cli.startup import import_pyarrow_without_pandas
from quickbag._cli.writers.options import TableFormat

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]

WORD_LIST_SAMPLE_BYTES = 4096
# click keeps the last value of a repeated option, which would drop an output or data silently.
SINGLE_VALUE_OPTIONS = (
    "--output",
    "--model",
    "--terms",
    "--labels",
    "--label-column",
    "--sheet",
    "--plot",
)


class InputCommand(click.Command):
    """A command that reads a corpus. It rejects arguments that click would misinterpret."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        values, _, parameters = self.make_parser(context).parse_args([*arguments])
        for parameter in self.params:
            if parameter.opts[-1] in SINGLE_VALUE_OPTIONS and parameters.count(parameter) > 1:
                raise click.UsageError(f"{parameter.opts[-1]} can be given only once.")
        inputs = values.get("inputs")
        if isinstance(inputs, tuple | list) and len(inputs) > 1:
            _check_stop_words_flag(arguments, list(inputs))
        return super().parse_args(context, arguments)

    def invoke(self, context: click.Context) -> object:
        import_pyarrow_without_pandas()
        return super().invoke(context)


def _check_stop_words_flag(arguments: list[str], inputs: list[str]) -> None:
    """Reject ``--stop-words FILE``, in which FILE would be read as one of `inputs`."""
    if "--stop-words" not in arguments[:-1]:
        return
    value = arguments[arguments.index("--stop-words") + 1]
    if value in inputs[1:] or (value == inputs[0] and _is_word_list(Path(value))):
        raise click.UsageError(
            f"--stop-words takes no value, but {value} follows it. Give a list with "
            "--stop-words-file or a language with --language. If it is an input, put "
            "--stop-words last."
        )


def _is_word_list(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        lines = file.read(WORD_LIST_SAMPLE_BYTES).splitlines()
    word_count = sum(len(line.split()) == 1 and b"," not in line for line in lines)
    return "stop" in path.name.lower() or 2 * word_count > len(lines)


def _combine(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _make_flag(name: str, help: str) -> Decorator:
    return option(name, is_flag=True, help=help)


def _parse_document_frequency(text: str) -> float:
    if text.isdecimal() and int(text) >= 1:
        return int(text)
    if text.isdecimal() or not 0 <= float(text) <= 1:
        raise ValueError(f"expected a count from 1, or a fraction from 0.0 to 1.0; got {text}.")
    return float(text)


def _check_ngram_range(
    _: click.Context, __: click.Parameter, sizes: tuple[int, int] | None
) -> object:
    if sizes and sizes[0] > sizes[1]:
        raise click.BadParameter(f"MIN must not exceed MAX; got {sizes[0]} {sizes[1]}.")
    return sizes


def _parse_pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None


def _parse_encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise ValueError(f"{text!r} is not a known text encoding.") from None
    # The readers remove a byte order mark in any encoding.
    return codecs.lookup(text).name.removesuffix("-sig")


def _parse_delimiter(text: str) -> str:
    if not re.fullmatch(r'[^"\r\n\0]+', text):
        raise ValueError(f"{text!r} is empty, or contains a quote or a line break.")
    return "\t" if text in (r"\t", "tab") else text


def make_weighting_option(*choices: str) -> Decorator:
    """Return --weighting, whose default is the first of `choices`."""
    return option(
        "--weighting",
        type=Choice(choices),
        default=choices[0],
        show_default=True,
        help="The values of the matrix.",
    )


def make_ngram_options(
    unit: str | None = "word", sizes: tuple[int, int] | None = (1, 1)
) -> Decorator:
    """Return --unit and --ngrams with these defaults. None leaves the choice to the command."""
    shown_sizes = f"{sizes[0]} {sizes[1]}" if sizes else "by the unit"
    return _combine(
        option(
            "--unit",
            type=Choice(["word", "char", "char_wb"]),
            default=unit,
            help=f"The unit of n-grams.  [default: {unit or "by the documents' length"}]",
        ),
        option(
            "--ngrams",
            "ngram_range",
            type=IntRange(1),
            nargs=2,
            default=sizes,
            callback=_check_ngram_range,
            metavar="MIN MAX",
            help=f"The range of n-gram sizes.  [default: {shown_sizes}]",
        ),
    )


def make_pruning_options(min_df: str | None = "1") -> Decorator:
    """Return --min-df with this default, --max-df and --max-features."""
    return _combine(
        option(
            "--min-df",
            type=_parse_document_frequency,
            default=min_df,
            metavar="N",
            help="The minimum document frequency of a term: a count, or a fraction such as 0.01.",
        ),
        option(
            "--max-df",
            type=_parse_document_frequency,
            default="1.0",
            metavar="N",
            help="The maximum document frequency of a term: a count, or a fraction such as 0.9.",
        ),
        option(
            "--max-features", type=IntRange(1), help="Keep this many of the most frequent terms."
        ),
    )


file_options = _combine(
    option(
        "--column",
        "columns",
        multiple=True,
        help="The text column: a name, dotted path or number from 1. Repeat it to join several.",
    ),
    option(
        "--format",
        type=Choice(get_args(Format.__value__)),
        help="The format of the inputs.  [default: from the name]",
    ),
    option(
        "--encoding",
        type=_parse_encoding,
        default="utf-8",
        show_default=True,
        metavar="NAME",
        help="The encoding of the inputs.",
    ),
    option(
        "--decode-error",
        type=Choice(get_args(DecodeError.__value__)),
        default="strict",
        show_default=True,
        help="What to do with a byte that is invalid in the encoding.",
    ),
    option(
        "--delimiter",
        type=_parse_delimiter,
        metavar="TEXT",
        help="The delimiter between cells.  [default: detected]",
    ),
    option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    option("--quotes/--no-quotes", default=None, help='Whether " encloses cells or is text.'),
    option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
    option("--threads", type=IntRange(1), help="The maximum thread count.  [default: every core]"),
)
reading = _combine(click.argument("inputs", nargs=-1, required=True), file_options)
force = _make_flag("--force", "Replace outputs that exist.")
writing = _combine(
    option(
        "-o",
        "--output",
        help="The matrix: NAME.npz, NAME.mtx, NAME.svm, or DIRECTORY/ for shards of any size. "
        "Components go to NAME.npy or NAME.parquet.",
    ),
    option(
        "--label-column", help="The column of labels, for .svm or .parquet output, or --labels."
    ),
    option("--class", "classes", multiple=True, help="The next class, from 0, for .svm output."),
    option("--labels", type=Path, help="Write each row's label to this file."),
    force,
)
table_writing = _combine(
    option(
        "-o",
        "--output",
        default="-",
        help="NAME.csv, NAME.tsv, NAME.jsonl or NAME.parquet.  [default: standard output]",
    ),
    option(
        "--output-format",
        type=Choice(get_args(TableFormat.__value__)),
        help="The format of the output.  [default: from the name, or csv]",
    ),
    option(
        "--keep",
        "kept_columns",
        multiple=True,
        metavar="COLUMN",
        help="Copy this column of the input. Repeat it for several.  [default: every column]",
    ),
    force,
)
sklearn_analysis = _combine(
    option("--lowercase/--no-lowercase", default=True, help="Whether to lowercase the text."),
    _make_flag("--stop-words", "Drop the language's stop words."),
    option(
        "--stop-words-file",
        "stop_words_files",
        type=Path,
        multiple=True,
        help="Drop the words in this UTF-8 file.",
    ),
    _make_flag("--strip-accents", "Remove accents."),
    option(
        "--token-pattern",
        type=_parse_pattern,
        metavar="REGEX",
        help="A regular expression for tokens.",
    ),
)
language = option(
    "--language", help="The language of spelling rules, stems and stop words.  [default: english]"
)
word_analysis = _combine(
    sklearn_analysis,
    language,
    _make_flag("--stem", "Replace words with their Snowball stems."),
    _make_flag("--strip-html", "Remove tags and decode entities."),
    _make_flag("--break-ngrams", "Keep n-grams within sentences."),
)
analysis = _combine(
    make_ngram_options(),
    word_analysis,
    _make_flag("--emoji", "Make each emoji a token."),
    option("--min-length", type=IntRange(1), help="The minimum token length.  [default: 2]"),
    _make_flag("--sklearn-tokens", "Tokenize as scikit-learn does, rather than with Analyzer."),
)
seed = option(
    "--seed", type=IntRange(0, 2**32 - 1), default=0, help="The random seed.  [default: 0]"
)
json_report = option("--json", "as_json", is_flag=True, help="Print JSON.")
model_input = option("--model", "model_path", type=Path, required=True, help="A model file.")
model_output = option("--model", type=Path, help="Write the model to this file.")
terms_output = option(
    "--terms",
    type=Path,
    help="Write each column's term to this file: as lines, .json, or .csv with frequencies.",
)
