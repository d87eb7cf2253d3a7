"""Parquet and Arrow IPC against pyarrow, Polars and DuckDB. Run by `make test-peers`."""

import itertools
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import samples

MIXED = samples.table(3000)
TABLES = {"mixed": MIXED, "full": samples.table(700, 0), "void": samples.table(70, 1), "empty": MIXED[:0]}


def read_ipc(path):
    is_file = Path(path).read_bytes().startswith(b"ARROW1")
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(path).read_all()


def tv_read(*words, **settings):
    command = ["tv-read", *map(str, words)]
    return subprocess.run(command, capture_output=True, env=os.environ | settings)


class Formats(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.parquet, self.arrow = self.folder / "t.parquet", self.folder / "t.arrow"

    def ours(self, *words, **settings):
        done = tv_read(*words, "--to", "arrow", **settings)
        self.assertEqual(done.stderr.decode(), "")
        result = pa.ipc.open_file(done.stdout).read_all()
        result.validate(full=True)
        return result

    def assert_same(self, given, expected):
        given, expected = samples.values(given), samples.values(expected)
        self.assertEqual(list(given), list(expected))
        for name, column in expected.items():
            for row, (a, b) in enumerate(zip(given[name], column, strict=True)):
                if a != b:
                    self.fail(f"{name}, row {row}: {a!r} is not {b!r}")

    def check_parquet(self, data, **options):
        with self.subTest(rows=len(data), **options):
            pq.write_table(data, self.parquet, **options)
            self.assert_same(self.ours(self.parquet, TV_BATCH_ROWS="333"), data)

    def test_pyarrow_codecs_and_pages(self):
        codecs = ["none", "snappy", "gzip", "zstd", "lz4"]
        for codec, version in itertools.product(codecs, ["1.0", "2.0"]):
            small = {"data_page_size": 500, "write_batch_size": 50, "dictionary_pagesize_limit": 1000}
            self.check_parquet(MIXED[:900], compression=codec, data_page_version=version, **small)
        for data, coded, version in itertools.product(TABLES.values(), [True, False], ["1.0", "2.0"]):
            self.check_parquet(data, use_dictionary=coded, data_page_version=version, row_group_size=1100)
        self.check_parquet(MIXED, store_decimal_as_integer=True, write_page_checksum=True)
        self.check_parquet(MIXED.select(["ms", "ns"])[:0], use_deprecated_int96_timestamps=True)
        self.check_parquet(MIXED.select(["ns"]), use_deprecated_int96_timestamps=True)

    def test_pyarrow_encodings(self):
        integers = ["i8", "u16", "i32", "u32", "i64", "u64", "few", "day", "ns"]
        encodings = {
            "DELTA_BINARY_PACKED": integers,
            "DELTA_LENGTH_BYTE_ARRAY": ["word", "text"],
            "DELTA_BYTE_ARRAY": ["word", "text", "d15", "d38"],
            "BYTE_STREAM_SPLIT": [*integers, "f32", "f64", "d4", "d38"],
            "RLE": ["flag"],
        }
        for (encoding, names), data, version in itertools.product(
            encodings.items(), TABLES.values(), ["1.0", "2.0"]
        ):
            options = {"use_dictionary": False, "data_page_version": version, "data_page_size": 4000}
            self.check_parquet(data.select(names), column_encoding=encoding, **options)

    def test_rarer_types(self):
        data = pa.table(
            {
                "half": pa.array([1.5, None, -65504.0, 6e-8], pa.float32()).cast(pa.float16()),
                "id": pa.array([bytes(range(16)), None, b"\xff" * 16, bytes(16)], pa.uuid()),
                "json": pa.array(["{}", None, "[1]", "2"], pa.json_()),
                "fixed": pa.array([b"abc", None, b"def", b"ghi"], pa.binary(3)),
                "none": pa.nulls(4),
                "d32": pa.array([1, None, -99, 0], pa.decimal32(5, 2)),
                "d64": pa.array([1, None, -99, 0], pa.decimal64(15, 2)),
                "d256": pa.array([1, None, -(10**30), 0], pa.decimal256(50, 2)),
                "span": pa.array([1, None, -1500, 0], pa.duration("ms")),
                "seconds": pa.array([1, None, -1, 0], pa.timestamp("s", "Asia/Tokyo")),
                "minute": pa.array([1, None, 60000, 0], pa.time32("ms")),
                "midnight": pa.array([86400000, None, -86400000, 0], pa.date64()),
            }
        )
        self.check_parquet(data.drop_columns("span"))
        with pa.ipc.new_file(self.arrow, data.schema) as writer:
            writer.write(data)
        self.assert_same(self.ours(self.arrow), data)

    def test_pyarrow_ipc(self):
        tables = [*TABLES.values(), samples.with_views(MIXED)]
        for data, new, codec in itertools.product(
            tables, [pa.ipc.new_file, pa.ipc.new_stream], [None, "lz4", "zstd"]
        ):
            with self.subTest(rows=len(data), kind=new.__name__, codec=codec):
                data = data[3:800]
                with new(self.arrow, data.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as out:
                    out.write_table(data, 301)
                self.assert_same(self.ours(self.arrow, TV_BATCH_ROWS="100"), data)

    def test_changing_dictionaries(self):
        parts = [([0, 1], ["a", "b"]), ([2, None], ["a", "b", "c"]), ([0, 1], ["z", None])]
        for ordered, deltas in itertools.product([True, False], repeat=2):
            arrays = [pa.DictionaryArray.from_arrays(*part, ordered=ordered) for part in parts]
            data = pa.table({"x": pa.chunked_array(arrays)})
            options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=deltas)
            with pa.ipc.new_stream(self.arrow, data.schema, options=options) as writer:
                writer.write(data)
            self.assert_same(self.ours(self.arrow), data)

    def test_polars_files(self):
        for name, data in TABLES.items():
            frame = pl.from_arrow(data).with_columns(pl.col("level").cast(pl.Enum(samples.LEVELS)))
            for codec in ["uncompressed", "snappy", "gzip", "zstd", "lz4"]:
                with self.subTest(name, parquet=codec):
                    frame.write_parquet(self.parquet, compression=codec, row_group_size=1100)
                    self.assert_same(self.ours(self.parquet), data)
            for codec, write in [("uncompressed", frame.write_ipc), ("lz4", frame.write_ipc_stream)]:
                with self.subTest(name, arrow=codec):
                    write(self.arrow, compression=codec)
                    self.assert_same(self.ours(self.arrow), data)

    def test_duckdb_files(self):
        for (name, data), (codec, version) in itertools.product(
            TABLES.items(), [("snappy", "v1"), ("zstd", "v2"), ("lz4", "v2"), ("gzip", "v1")]
        ):
            with self.subTest(name, codec=codec, version=version):
                options = f"COMPRESSION {codec}, PARQUET_VERSION {version}"
                duckdb.sql(f"COPY (FROM data) TO '{self.parquet}' ({options})")
                self.assert_same(self.ours(self.parquet), data)

    def test_peers_read_ours(self):
        written = self.folder / "ours"
        readers = {
            "parquet": [
                lambda path: pq.read_table(path, page_checksum_verification=True),
                lambda path: pl.read_parquet(path).to_arrow(),
                lambda path: duckdb.read_parquet(str(path)).to_arrow_table(),
            ],
            "arrow": [read_ipc, lambda path: pl.read_ipc(path.read_bytes()).to_arrow()],
            "arrows": [read_ipc, lambda path: pl.read_ipc_stream(path).to_arrow()],
        }
        for (name, data), to in itertools.product(TABLES.items(), readers):
            with pa.ipc.new_file(self.arrow, data.schema) as writer:
                writer.write(data)
            self.assertEqual(tv_read(self.arrow, "--to", to, "-o", written).stderr, b"")
            for number, read in enumerate(readers[to]):
                with self.subTest(name, to=to, reader=number):
                    self.assert_same(read(written), data)

    def test_large_row_groups(self):
        """Threads divide these, at pages that do not line up between columns."""
        data = pa.concat_tables([samples.flat(MIXED).select(["flag", "few", "i64", "word", "text"])] * 100)
        for coded in (True, False):
            pq.write_table(data, self.parquet, use_dictionary=coded, data_page_size=30000)
            self.assertEqual(self.ours(self.parquet).cast(data.schema), data)
        self.assertEqual(tv_read(self.parquet, "-o", self.parquet).stderr, b"")
        self.assertEqual(pq.read_table(self.parquet).cast(data.schema), data)

    def test_statistics_keep_every_match(self):
        """Both ways: we skip by pyarrow's statistics, and DuckDB by ours."""
        data = samples.flat(MIXED)
        ours = self.folder / "ours.parquet"
        tests = ["u64 > 10000000000000000000", "u32 > 3000000000", "i8 < -100", "d15 < -1000", "word > 'a'"]
        for test in [*tests, "day >= '2020-01-01'", "d38 > 5", "few != 0", "f64 < 0", "ns < '1960-01-01'"]:
            with self.subTest(test):
                rows = data.select([test.split()[0]]).sort_by(test.split()[0])
                pq.write_table(rows, self.parquet, row_group_size=100)
                count = f"SELECT count(*) FROM rows WHERE {test}"
                expected = duckdb.sql(count).fetchone()[0]
                self.assertEqual(len(self.ours(self.parquet, "--where", test)), expected)
                tv_read(self.parquet, "-o", ours)
                self.assertEqual(duckdb.sql(count.replace("rows", f"'{ours}'")).fetchone()[0], expected)

    @unittest.skipUnless(os.environ.get("CORPUS"), "CORPUS names no folder of files")
    def test_corpus(self):
        """A column has pyarrow's values, or is one that tv-formats(7) says cannot be read."""
        paths = [p for p in Path(os.environ["CORPUS"]).rglob("*") if p.suffix in CORPUS_READERS]
        self.assertTrue(paths)
        for path in sorted(paths):
            with self.subTest(path.name):
                data = samples.flat(CORPUS_READERS[path.suffix](path))
                readable = [name for name in data.column_names if is_readable(data[name])]
                if readable:
                    names = ",".join(f"`{name}`" for name in readable)
                    self.assert_same(self.ours(path, "--columns", names), data.select(readable))
                for name in set(data.column_names) - set(readable):
                    done = tv_read(path, "--columns", f"`{name}`", "--to", "csv")
                    self.assertIn(f'column "{name}"', done.stderr.decode())


def read_parquet(path):
    file = pq.ParquetFile(path)
    from_spark = any(key.startswith(b"org.apache.spark") for key in file.metadata.metadata or {})
    return pq.read_table(path, coerce_int96_timestamp_unit="us" if from_spark else "ns")


CORPUS_READERS = {".parquet": read_parquet, ".arrow_file": read_ipc, ".stream": read_ipc}


def is_readable(column):
    if any(name in str(column.type) for name in ("union", "interval", "run_end", "list_view")):
        return False
    try:
        values = [value for value in samples.values(pa.table({"x": column}))["x"] if value is not None]
    except (UnicodeDecodeError, ValueError):
        return False
    if pa.types.is_timestamp(column.type):
        return all(-62167219200 <= seconds < 253402300800 for seconds, _ in values)
    return True
