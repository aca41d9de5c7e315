"""Converts JSON records of any shape to columns, without changing a value."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import cast

import pyarrow as pa

from quickbag._cli.readers.columns import JSON_VALUE, TEXT, make_strings
from quickbag._cli.readers.json_values import Json, Number

encode_scalar = json.JSONEncoder(ensure_ascii=False).encode


def convert_to_columns(records: Sequence[Json]) -> dict[str, pa.Array]:
    """Return a column for each top-level field of `records`. A missing field is null."""
    objects = list(map(_convert_to_object, records))
    names = dict.fromkeys(chain.from_iterable(objects))
    return {name: _make_column([record.get(name) for record in objects]) for name in names}


def _convert_to_object(record: Json) -> dict[str, Json]:
    if isinstance(record, list):
        return {f"column_{number}": value for number, value in enumerate(record, 1)}
    return record if isinstance(record, dict) else {} if record is None else {TEXT: record}


def _make_column(values: list[Json]) -> pa.Array:
    types = set(map(type, values)) - {NoneType}
    if types == {bool}:
        return pa.array(values, pa.bool_())
    scalars = cast("list[str | None]", values)
    if types <= {str}:
        return make_strings(scalars)
    if types == {Number}:
        with suppress(pa.ArrowInvalid):
            return make_strings(scalars).cast(pa.int64())
        if all(number is None or repr(float(number)) == number for number in scalars):
            return make_strings(scalars).cast(pa.float64())
    encoded = [None if value is None else _encode_value(value) for value in values]
    texts = [
        value if isinstance(value, str) else text
        for value, text in zip(values, encoded, strict=True)
    ]
    return pa.StructArray.from_arrays(
        [make_strings(texts), make_strings(encoded)], fields=list(JSON_VALUE)
    )


def _encode_value(value: Json) -> str:
    """Return `value` as JSON, with each number as it was written."""
    match value:
        case Number():
            return str(value)
        case list():
            return f"[{','.join(map(_encode_value, value))}]"
        case dict():
            pairs = (f"{encode_scalar(key)}:{_encode_value(item)}" for key, item in value.items())
            return f"{{{','.join(pairs)}}}"
    return encode_scalar(value)
