"""The command's reader of CSV and TSV."""

import csv
import io
import random
from contextlib import contextmanager, suppress
from itertools import pairwise
from unittest.mock import patch

import pytest
from cli_support import parse_csv, read_content
from hypothesis import given
from hypothesis import strategies as st

from quickbag._cli.readers import text_stream
from quickbag._native import split_rows

CLEAN = 'id,text\n1,007\n2,\n3,"a, b\n""c"""\n4,5" disk\n'
DOCUMENTS = ["007", "", 'a, b\n"c"', '5" disk']
PADDING = "".join(f"{index},plain row\n" for index in range(9000))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def set_block_size(byte_count):
    with patch.object(text_stream, "BLOCK_BYTES", byte_count):
        yield


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("id,text", "ID, TEXT "),
        CLEAN.replace("id,text", '"","text"'),
        CLEAN.replace("id,text", "id,text,"),
        *(
            CLEAN.replace(",", delimiter).replace(f"a{delimiter}", "a,")
            for delimiter in (";", "\t", "|", "::", "|||", ", ")
        ),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("2,\n", "2\n"),
        CLEAN.replace('""c""', r"\"c\""),
        CLEAN.replace("\n3,", "\n\ufeffid,text\n3,"),
        CLEAN.replace("\n3,", '\n"ID","Text"\n3,'),
        CLEAN.replace('"""\n', '"""  \n'),
        CLEAN.replace("\n2,", '\n"2" ,').replace("id,", '"id"\t,'),
        "Reviews, as exported\n\n" + CLEAN,
        "Reviews, as exported\n" + CLEAN,
        "Text\n" + CLEAN,
        "Text,\n,\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "\n\n" + CLEAN.replace("\n2", "\n\n  \n,\n2") + "\n\n",
    ],
)
def test_variants_of_one_table_give_the_same_documents(content):
    assert read_content("a.csv", content, column="text") == DOCUMENTS


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.csv", "id,text\r\n1,a\r\n2,b\r\n", {"column": "text"}, ["a", "b"]),
        ("a.csv", "id,text\r1,a\r2,b", {"column": "text"}, ["a", "b"]),
        ("a.csv", "text\r\r\na\r\r\nb\r\r\n", {"column": "text"}, ["a", "b"]),
        ("a.csv", "id,text\n1,a\rb\n2,c\n", {"column": "text"}, ["a\rb", "c"]),
        ("a.csv", "text,Text\na,b\n", {"column": "Text"}, ["b"]),
        ("a.csv", "x,y,z\na,b,c\n", {"column": ["z", "x"]}, ["c\na"]),
        ("a.csv", "id,text\n1,a\n", {"column": "2", "header": True}, ["a"]),
        ("a.csv", "Title\nid,text\n1,a\n2,b\n", {"column": "2", "header": True}, ["a", "b"]),
        ("a.csv", "id,text\n1,a\n", {"column": "2", "header": False}, ["text", "a"]),
        ("a.csv", "2,a\n1,b\n", {"column": "2"}, ["a", "b"]),
        ("a.csv", "2,1\nb,2\n", {"column": "1", "header": False}, ["2", "b"]),
        ("a.tsv", "a\t1\nb\t0\n", {"column": "1", "label_column": "2"}, [("a", "1"), ("b", "0")]),
        ("a.csv", "id,2019\n1,a\n", {"column": "2019", "header": True}, ["a"]),
        ("a.csv", 'Export,\n,\n1,"a\nb"\n2,c\n', {"column": "2"}, ["a\nb", "c"]),
        ("a.csv", 'x,\n1,"a\nb"\n2,c\n', {"column": "2", "header": False}, ["", "a\nb", "c"]),
        ("a.tsv", "# From the shop\n1\ta\n2\tb\n", {"column": "2"}, ["a", "b"]),
        ("a.tsv", "hot tea, yes\nno tea, no\n", {"column": "1"}, ["hot tea, yes", "no tea, no"]),
        ("a.csv", "NA,a\n1,b\n2,c\n", {"column": "2"}, ["a", "b", "c"]),
        ("a.csv", "sep=;\n1;a,b\n2;c,d\n", {"column": "2"}, ["a,b", "c,d"]),
        ("a.csv", '1, "a, b"\n2, "c, d"\n', {"column": "2"}, ["a, b", "c, d"]),
        ("a.csv", '1,"a\tb"\n2,"c\td"\n', {"column": "2"}, ["a\tb", "c\td"]),
        ("a.csv", '1§"a§b"\n2§c\n', {"column": "2", "delimiter": "§"}, ["a§b", "c"]),
        ("a.dat", "1::a::x|y\n2::b::z\n3::c::y|z\n", {"column": "2"}, ["a", "b", "c"]),
        ("a.csv", 'text\na, b\n\n"c\nd"\ne, f\n', {"column": "text"}, ["a, b", "", "c\nd", "e, f"]),
        ("a.csv", "text\r\nNA\r\n\r\nnull\r\n", {}, ["NA", "", "null"]),
        ("a.csv", "text\na, b\nc, d\n", {"column": "1", "header": True}, ["a, b", "c, d"]),
        ("a.csv", 'text\na\n""\n\n \n', {}, ["a", ""]),
        ("a.csv", "a\nb\n", {"header": False}, ["a", "b"]),
        ("a.csv", '1,"a\n2,b\n', {"column": "2", "quotes": False}, ['"a', "b"]),
        ("a.csv", 'id,text\n1,"C:\\"\n2,"""b"""\n', {"column": "text"}, ["C:\\", '"b"']),
        ("a.csv", ",text\n0,a\n1,text\n2,b\n", {"column": "text"}, ["a", "text", "b"]),
        ("a.csv", ",text\n0,a\n1,b\n", {"column": "2", "header": True}, ["a", "b"]),
        ("a.csv", "id,text\n1,a,\n2,b,\n", {"column": "text"}, ["a", "b"]),
        ("a.csv", "id,text\n1,a\n2,b,,\n3,c\n", {"column": "text"}, ["a", "b", "c"]),
        ("a.csv", "text,y,note\na b,x\nc,y\nd e,x,z\n", {"column": "text"}, ["a b", "c", "d e"]),
        ("a.csv", "text,y,note\na b,x\nc,y\n", {"column": "note"}, ["", ""]),
        ("a.csv", '"text","y"\n"r1","a","x"\n"r2","b","y"\n', {"column": "text"}, ["a", "b"]),
        ("a.tsv", '"text"\n"1"\t"a"\n"2"\t"b \\"c\\""\n', {"column": "text"}, ["a", 'b "c"']),
        ("a.tsv", "text\ty\n1\ta\tx\n2\tb\ty\n", {"column": "text"}, ["a", "b"]),
        ("a.txt", "1\ta, b\n2\tc, d\n", {"column": "2"}, ["a, b", "c, d"]),
        ("a.tsv", 'x\t"a\ny\tb"\n', {"column": "2", "quotes": False}, ['"a', 'b"']),
        ("a.tsv", 'x\t"a" b\ny\t"c\n', {"column": "2"}, ['"a" b', '"c']),
        ("a.tsv", 'x\t"a\nb"\ny\t"""c"""\n', {"column": "2"}, ["a\nb", '"c"']),
    ],
)
def test_documents(name, content, options, expected):
    assert read_content(name, content, **options) == expected


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", 'id,text\n1,a\n2,"open\n3,b\n', "text", "line 3.*--no-quotes"),
        ("a.csv", 'id,text\n1,"open\n2,"other\n', "text", "line 2.*--no-quotes"),
        ("a.csv", "id,text\n1,a\n2,b,c\n3,d\n", "text", "line 3 has 3 cells"),
        ("a.csv", "id,text\n1,a, b\n2,c, d\n", "text", "line 2 has 3 cells"),
        ("a.csv", "id,text,note\n1,a,\n2,b, c,\n3,d,\n", "text", "line 3 has 4 cells"),
        ("a.csv", "id,text\n1,a,\n2,b,c\n3,d,\n", "text", "line 3 has 3 cells"),
        ("a.csv", "id,text\n1,a\nTotal\n", "text", "line 3 has 1 cells"),
        ("a.csv", "id,text,y\n1,a,x\n2,first\nsecond,y\n3,b,x\n", "text", "line 4 has 2 cells"),
        ("a.csv", "1,a, b\n2,c\n3,d, e\n", "2", "line 2 has 2 cells"),
        ("a.csv", "id,text\n1,a\ntext,id\nb,2\n", "text", "another column order"),
        ("a.csv", "Title\nid,body\n1,a\n", "text", "no column is named 'text'.*1 'id', 2 'body'"),
        ("a.csv", "TEXT,Text\na,b\n", "text", "several columns.*'TEXT', 2 'Text'"),
        ("a.csv", "id,kind\n1,image\n2,text\n3,image\n", "text", "no column is named"),
        ("a.csv", "name,kind\nfoo,image\nbar,text\nbaz,image\n", "text", "no column is named"),
        ("a.csv", "key,what\n1,a\n2,b\n", "2", "line 1.*--header or --no-header"),
        ("a.csv", "y,Review Text\nx,a b\n", "2", "--header or --no-header"),
        ("a.csv", "v1,v2\n" + "x,a b c d\ny,e f g h\n" * 2, "2", "--header or --no-header"),
        ("a.csv", "Frage;Antwort\nwas ist das;ein Tee\n", "2", "--header or --no-header"),
        ("a.csv", "id,2019\n1,a\n", "2019", "not a column number from 1 to 2.*--header"),
        ("a.csv", "0,1\n7,a\n8,b\n", "2", "--header or --no-header"),
        ("a.csv", "It rained all day.\nThen it stopped.\n", None, "--header or --no-header"),
        ("a.csv", "My export,\n1,a\n2,b\n", "2", "line 1 looks like a title"),
        ("a.tsv", 'x\t"a\ny\tb, c\nz\td"\n', "2", "--quotes or --no-quotes"),
        ("a.tsv", 'text\tid\n"a\t1\nb"\t2\n', "text", "--quotes or --no-quotes"),
        ("a.tsv", "x\ta, b\ny\tc, d\nz\te\tf, g\n", "2", "line 3 has 3 cells"),
        ("a.csv", "1;a, b\n2;c, d\n", "2", "Give --delimiter"),
        ("a.csv", "It rained, we left\nGood food, bad wine\n", "1", "delimiter or punctuation"),
        ("a.txt", '"id" "text"\n1 "a"\n', "text", "give --delimiter"),
        ("a.csv", "id,text\n", "text", "no documents"),
    ],
)
def test_ambiguous_input_raises_value_error(name, content, column, message):
    with pytest.raises(ValueError, match=message):
        read_content(name, content, column=column)


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("feedback\nhot tea\n", "1", "line 1 is read as a document"),
        ("Why did you come?,Will you return?\nfor tea,I will\n", "2", "use --header"),
        ("text,n\na,1\n,2\n,3\n", "text", "empty in 2 of 3 documents, first in document 2"),
        ("text,y,n\na b,x,1\nwell, c\nd,y,2\n", "text", "missing, and read as empty: 1"),
        ("Export\n\n1,a\n2,b\n3,c\n", "2", "the table starts on line 3"),
    ],
)
def test_assumption_is_reported(capsys, content, column, message):
    read_content("a.csv", content, column=column)
    assert message in capsys.readouterr().err


def test_quoting_that_first_appears_in_a_later_block():
    with set_block_size(4096):
        spark = read_content("a.csv", f'id,text\n{PADDING}7,"a \\"b\\", c"\n', column="text")
        padding = PADDING.replace(",", "\t")
        unquoted = read_content("a.tsv", f'{padding}7\t"open\n{padding}', column="2")
    assert (len(spark), spark[-1]) == (9001, 'a "b", c')
    assert (len(unquoted), unquoted[9000]) == (18001, '"open')


@pytest.mark.parametrize("block_size", [301, 1 << 20])
def test_spaces_after_a_closing_quote_are_skipped(block_size):
    content = "id,text\n" + PADDING + '1,"a,"" ,\nb ,"" \n" \n' * 50
    with set_block_size(block_size):
        assert read_content("a.csv", content, column="text")[9000:] == ['a," ,\nb ," \n'] * 50
        with pytest.raises(ValueError, match="line 9152 does not close"):
            read_content("a.csv", content + '2,"open\n', column="text")


def test_error_in_a_later_block_has_its_line_number():
    with set_block_size(4096), pytest.raises(ValueError, match="line 9004 has 3 cells"):
        read_content("a.csv", f'id,text\n0,"a\nb"\n{PADDING}7,b,c\n', column="text")


# CR CR LF is read as CR LF, inside a cell too.
CELLS = st.text('ab ,;"\n\ré\\', max_size=8).filter(lambda cell: "\r\r\n" not in cell)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t"),
    block_size=st.integers(1, 40),
)
def test_csv_module_output_round_trips_at_any_block_size(rows, delimiter, block_size):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows([("other", "text", "id"), *((*row, 1) for row in rows)])
    with set_block_size(block_size), patch.object(text_stream, "SAMPLE_BYTES", 16):
        actual = read_content("a.csv", file.getvalue(), column="text", quotes=True)
    assert actual == [row[1] for row in rows]


def make_cell(generator, delimiter):
    """Return a cell as a file has it. An unquoted one may have quotes after its first character."""
    if generator.random() < 0.5:
        parts = generator.choices(["a", "語", '""', "\n", "\r\n", delimiter, "x" * 40], k=4)
        return f'"{"".join(parts[: generator.randrange(5)])}"'
    return "".join(generator.choices('ab"é', k=generator.randrange(4))).lstrip('"')


@pytest.mark.parametrize("seed", range(60))
def test_rows_match_the_csv_module_across_blocks(seed):
    generator = random.Random(seed)
    delimiter, names = generator.choice(",;\t"), ["one", "two", "three"][: generator.randint(1, 3)]
    lines = [delimiter.join(make_cell(generator, delimiter) for _ in names) for _ in range(30)]
    lines = [delimiter.join(names), *lines, delimiter.join("z" * len(names))]
    content = "".join(line + generator.choice(["\n", "\r\n", "\n\n"]) for line in lines).rstrip()
    rows = parse_csv(content, delimiter=delimiter)[1:]
    expected = ["\n".join(row) for row in rows if len(names) == 1 or any(row)]
    with set_block_size(generator.randint(1, 200)), patch.object(text_stream, "SAMPLE_BYTES", 16):
        assert read_content("a.csv", content, column=names, quotes=True) == expected


def test_native_splitter_matches_the_csv_module_on_malformed_input():
    generator = random.Random(0)
    for _ in range(5000):
        text = "".join(generator.choices(["a", ",", '"', "\n", "\r\n"], k=generator.randrange(14)))
        column_count, has_quotes = generator.randint(1, 3), generator.random() < 0.8
        columns, end = split_rows(text.encode(), ord(","), has_quotes, column_count)
        cells = [[bytes(data[i:j]).decode() for i, j in pairwise(ends)] for ends, data in columns]
        quoting = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
        reader = csv.reader(io.StringIO(text, newline=""), strict=True, quoting=quoting)
        expected, line_count = [], 0
        with suppress(csv.Error):
            for row in reader:
                if row and len(row) != column_count:
                    break
                if row or column_count == 1:
                    expected.append(tuple(row or [""]))
                line_count = reader.line_num
        assert list(zip(*cells, strict=True)) == expected, text
        assert text[:end] == "".join(text.splitlines(keepends=True)[:line_count]), text
