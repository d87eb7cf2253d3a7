"""Writes tests/data/columnar: small files from pyarrow, Polars and DuckDB, and their values as CSV.

    fixtures.py FOLDER
"""

import datetime
import math
import os
import sys
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import samples


def spelled(value):
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, tuple):
        seconds, is_utc = value
        whole = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=math.floor(seconds))
        fraction = f"{seconds - math.floor(seconds):f}"[1:].rstrip("0").rstrip(".")
        return whole.isoformat() + fraction + ("Z" if is_utc else "")
    text = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}.get(value, str(value))
    return '"' + text.replace('"', '""') + '"' if text == "" or "," in text else text


def write_every_type(data):
    columns = samples.values(data)
    columns["f32"] = [text and repr(float(text)) for text in data["f32"].cast(pa.string()).to_pylist()]
    with open("types.csv", "w") as out:
        for row in [columns, *zip(*columns.values())]:
            print(",".join(map(spelled, row)), file=out)

    brief = {"store_schema": False, "write_statistics": False}
    pq.write_table(data, "types-dictionary.parquet", write_page_checksum=True, store_schema=False)
    pages = {"data_page_size": 100, "write_batch_size": 16, "dictionary_pagesize_limit": 50}
    pq.write_table(data, "types-pages.parquet", compression="lz4", **pages, **brief)
    encodings = {
        **dict.fromkeys(["i8", "i32", "u64", "i64", "day", "ns"], "DELTA_BINARY_PACKED"),
        **dict.fromkeys(["f32", "f64", "u32", "d4"], "BYTE_STREAM_SPLIT"),
        **dict.fromkeys(["text", "d38"], "DELTA_BYTE_ARRAY"),
        "word": "DELTA_LENGTH_BYTE_ARRAY",
        "flag": "RLE",
    }
    version_2 = {"data_page_version": "2.0", "use_dictionary": False, "column_encoding": encodings}
    pq.write_table(data, "types-delta.parquet", compression="none", **version_2, **brief)
    duckdb.sql("COPY (FROM data) TO 'types-duckdb.parquet' (COMPRESSION gzip)")
    frame = pl.from_arrow(data).with_columns(pl.col("level").cast(pl.Enum(samples.LEVELS)))
    frame.write_parquet("types-polars.parquet", compression="zstd")
    frame.write_ipc("types-polars.arrow", compression="zstd")
    with pa.ipc.new_file("types-plain.arrow", data.schema) as out:
        out.write_table(data, 25)
    views = samples.with_views(data)
    with pa.ipc.new_stream(
        "types-views.arrows", views.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
    ) as out:
        out.write_table(views)


def write_special_cases():
    ids = range(1, 41)
    groups = pa.table({"id": ids, "name": [f"n{i:02}" for i in ids]})
    pq.write_table(groups, "groups.parquet", row_group_size=10, write_page_checksum=True, store_schema=False)
    first_group = pq.read_metadata("groups.parquet").row_group(0).column(0)
    with open("groups.parquet", "r+b") as file:  # whoever reads the first group fails its checksum
        file.seek(first_group.dictionary_page_offset + first_group.total_compressed_size - 1)
        file.write(b"\xff")

    awkward = pa.table({"id": [1, 2], "tags": [["a"], []], "blob": [b"ok", b"\xff"], "last": ["y", "z"]})
    pq.write_table(awkward, "awkward.parquet", use_dictionary=False, store_schema=False)
    pq.write_table(awkward.select(["id"]), "brotli.parquet", compression="brotli", store_schema=False)
    with pa.ipc.new_file("awkward.arrow", awkward.schema) as out:
        out.write_table(awkward)
    far = "DATE '10000-01-01'"
    query = f"""SELECT id, INTERVAL 1 DAY AS span, [span] AS spans,
        if(id = 2, {far}, DATE '2024-01-31') AS day, [day] AS days, chr(120 + id::INT) AS last
        FROM range(1, 3) AS t(id)"""
    duckdb.sql(f"COPY ({query}) TO 'unreadable.parquet'")
    unreadable = duckdb.sql(query).to_arrow_table()
    with pa.ipc.new_file("unreadable.arrow", unreadable.schema) as out:
        out.write_table(unreadable)
    write_nested()
    deep = pa.array([1])
    for _ in range(66):
        deep = pa.StructArray.from_arrays([deep], ["a"])
    pq.write_table(pa.table({"a": deep}), "deep.parquet", store_schema=False)


def write_nested():
    """A map, a fixed list and structs in a list, with rows that span pages."""
    rows = range(40)
    pairs = [None if i % 7 == 3 else [(f"k{j}", j or None) for j in range(i % 3)] for i in rows]
    items = [[None if j == 2 else {"n": i * j, "b": bytes([i + 100, 200])} for j in range(i % 5)]
             for i in rows]
    nested = pa.table({"id": rows, "pairs": pa.array(pairs, pa.map_(pa.string(), pa.int8())), "items": items,
                       "point": pa.array([[i, 0.1] for i in rows], pa.list_(pa.float32(), 2))})
    pq.write_table(nested, "nested.parquet", store_schema=False, data_page_size=1, write_batch_size=25,
                   data_page_version="2.0", write_statistics=False)
    with pa.ipc.new_file("nested.arrow", nested.schema) as out:
        out.write_table(nested, max_chunksize=30)


def write_indexes():
    """The same rows with a page index and small pages, and with Bloom filters."""
    ids = range(600)
    rows = pa.table({"id": ids, "even": [i * 74 % 100 for i in ids], "word": [f"w{i // 3}" for i in ids]})
    pages = {"data_page_size": 1, "write_batch_size": 50, "dictionary_pagesize_limit": 600}
    pq.write_table(rows, "indexed.parquet", write_page_index=True, store_schema=False, **pages)
    duckdb.sql("COPY (SELECT even, 'w' || even AS word FROM rows) TO 'bloom.parquet'")


def write_foreign():
    sizes = pa.DictionaryArray.from_arrays(pa.array([2, 0, None], pa.int8()), ["S", "M", "L"], ordered=True)
    pq.write_table(pa.table({"size": sizes}), "ordered.parquet")
    # 0001-01-01, 1000-01-01 and 1582-10-04 in the Julian calendar, and the day after that.
    days = [-719164, -354280, -141428, -141427]
    table = pa.table(
        {"day": pa.array(days, pa.date32()), "at": pa.array([d * 86400 + 1 for d in days], pa.timestamp("s"))}
    )
    for version in "2.4.8", "3.5.1":
        options = {"store_schema": False, "use_deprecated_int96_timestamps": True}
        with pq.ParquetWriter(f"spark-{version[0]}.parquet", table.schema, **options) as out:
            out.write_table(table)
            out.add_key_value_metadata({"org.apache.spark.version": version})


def patch(name, old, new):
    with open(name, "r+b") as file:
        content = file.read()
        assert old in content and len(old) == len(new)
        file.seek(0)
        file.write(content.replace(old, new))


def write_bounds():
    """Two row groups of two rows, whose bounds mislead under any order but the type's own."""
    bounds = {
        "id": [1, 2, 3, 4],
        "u32": pa.array([1, 2**32 - 1, 2, 3], pa.uint32()),
        "u64": pa.array([1, 2**64 - 1, 2, 3], pa.uint64()),
        "dec": pa.array(map(Decimal, ["-0.01", "1.28", "1.27", "1.28"]), pa.decimal128(20, 2)),
        "zero": [-0.0, -0.0, 0.0, 0.0],
        "nan": [math.nan, 1.0, math.nan, math.nan],
        "text": ["a", "\u00e9", "", "b"],
        "gaps": [None, None, 5, None],
    }
    pq.write_table(pa.table(bounds), "bounds.parquet", row_group_size=2, store_schema=False)

    # Arrow 3 compared bytes as signed, and so did not see that 0x90 is the greatest.
    cents = pa.array([Decimal(n) / 100 for n in (0x01, 0x02, 0x90)], pa.decimal128(4, 2))
    pq.write_table(pa.table({"dec": cents}), "bounds-old.parquet", store_schema=False)
    creator = pq.read_metadata("bounds-old.parquet").created_by.encode()
    patch("bounds-old.parquet", creator, b"parquet-cpp version 1.5.1".ljust(len(creator)))
    patch("bounds-old.parquet", b"\x02\x00\x90\x18\x02\x00\x01", b"\x02\x00\x02\x18\x02\x00\x01")


def write_dictionaries():
    def batch(indices, values):
        coded = pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), pa.array(values, pa.string()))
        return pa.record_batch({"word": coded})

    batches = [batch([1, 0], ["a", "b"]), batch([2, None], ["a", "b", "c"]), batch([0], ["d"])]
    deltas = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)
    for name, new, count in [("deltas.arrow", pa.ipc.new_file, 2), ("deltas.arrows", pa.ipc.new_stream, 3)]:
        with new(name, batches[0].schema, options=deltas) as out:
            for part in batches[:count]:
                out.write_batch(part)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    write_every_type(samples.table(40))
    write_special_cases()
    write_bounds()
    write_indexes()
    write_foreign()
    write_dictionaries()
