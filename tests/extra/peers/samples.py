"""Seeded Arrow tables of every type, and what their values mean by tv-formats(7)."""

import datetime
import math
import random
import re
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
LEVELS = ["low", "a level too long to be stored inline", "high", "unused"]
WORDS = ["", "a", "Zürich", "fifteen bytes..", "sixteen bytes...", 'a "long" text, with 漢字\nand a break']


def decimal(units, scale):
    return Decimal(f"{units}e{-scale}")


def columns(rng):
    """For each column, its type and a way to draw a value."""

    def between(low, high):
        return lambda: rng.choice([low, high]) if rng.random() < 0.1 else rng.randint(low, high)

    def decimals(precision, scale):
        units = between(1 - 10**precision, 10**precision - 1)
        return pa.decimal128(precision, scale), lambda: decimal(units(), scale)

    def real():
        special = [0.0, -0.0, math.inf, -math.inf, math.nan]
        return rng.choice(special) if rng.random() < 0.1 else rng.uniform(-1e6, 1e6)

    found = {"flag": (pa.bool_(), lambda: rng.random() < 0.3)}
    for bits in (8, 16, 32, 64):
        found[f"i{bits}"] = getattr(pa, f"int{bits}")(), between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        found[f"u{bits}"] = getattr(pa, f"uint{bits}")(), between(0, 2**bits - 1)
    return found | {
        "few": (pa.int64(), between(-2, 2)),
        "f32": (pa.float32(), real),
        "f64": (pa.float64(), real),
        "d4": decimals(4, 1),
        "d15": decimals(15, 2),
        "d18": decimals(18, 0),
        "d38": decimals(38, 10),
        "word": (pa.string(), lambda: rng.choice(WORDS)),
        "text": (pa.large_string(), lambda: rng.choice(WORDS) + str(rng.getrandbits(30))),
        "day": (pa.date32(), between(-300000, 2932896)),
        "ms": (pa.timestamp("ms"), between(-(10**13), 10**14)),
        "us": (pa.timestamp("us", "UTC"), between(-(10**15), 10**15)),
        "ns": (pa.timestamp("ns"), between(-(10**18), 10**18)),
        "clock": (pa.time64("us"), between(0, 86400 * 10**6 - 1)),
    }


def table(n_rows, null_share=0.2, seed=1):
    rng = random.Random(seed)

    def drawn(kind, draw):
        return pa.array([None if rng.random() < null_share else draw() for _ in range(n_rows)], kind)

    def struct(**members):
        nulls = pa.array([rng.random() < null_share for _ in range(n_rows)], pa.bool_())
        return pa.StructArray.from_arrays(list(members.values()), list(members), mask=nulls)

    kinds = columns(rng)
    arrays = {name: drawn(*column) for name, column in kinds.items()}
    arrays["level"] = pa.DictionaryArray.from_arrays(
        drawn(pa.int8(), lambda: rng.randrange(3)), LEVELS, ordered=True
    )
    arrays["s"] = struct(a=drawn(*kinds["few"]), t=struct(b=drawn(*kinds["word"])))
    return pa.table(arrays)


def clock(value, digits):
    seconds, fraction = divmod(value, 10**digits)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{fraction:0{digits}}".rstrip("0") if fraction else text


def escaped(value):
    """Bytes as tv-formats(7) spells them."""
    text = re.sub(r"\\(?=x[0-9A-F]{2})", r"\\x5C", value.decode(errors="surrogateescape"))
    return re.sub("[\udc80-\udcff]", lambda match: f"\\x{ord(match[0]) - 0xDC00:X}", text)


def column_values(array):
    """Plain Python values that are equal exactly if the columns mean the same."""
    if pa.types.is_dictionary(array.type):
        entries = column_values(array.dictionary)
        return [None if code is None else entries[code] for code in array.indices.to_pylist()]
    kind = array.type
    if pa.types.is_struct(kind):
        rows = zip(array.is_valid().to_pylist(), *map(column_values, array.flatten()))
        return [members if is_valid else None for is_valid, *members in rows]
    if pa.types.is_nested(kind):
        return [None if row.values is None else column_values(row.values) for row in array]
    if pa.types.is_temporal(kind):
        array = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())

    def meaning(value):
        if pa.types.is_date(kind):
            return datetime.date.fromordinal(719163 + (value if kind == pa.date32() else value // 86400000))
        if pa.types.is_timestamp(kind):
            return decimal(value, DIGITS[kind.unit]), kind.tz is not None
        if pa.types.is_duration(kind):
            return decimal(value, DIGITS[kind.unit])
        if pa.types.is_time(kind):
            return clock(value, DIGITS[kind.unit])
        if pa.types.is_floating(kind):
            return repr(float(value))
        if isinstance(value, uuid.UUID):
            return str(value)
        return escaped(value) if isinstance(value, bytes) else value

    return [None if value is None else meaning(value) for value in array.to_pylist()]


def flat(data):
    while any(pa.types.is_struct(kind) for kind in data.schema.types):
        data = data.flatten()
    return data


def values(data):
    data = flat(data)
    return {
        name: [value for chunk in column.chunks for value in column_values(chunk)]
        for name, column in zip(data.column_names, data.columns)
    }


def with_views(data):
    for name in ("word", "text"):
        views = pc.cast(data[name], pa.string_view())
        data = data.set_column(data.schema.get_field_index(name), name, views)
    return data
