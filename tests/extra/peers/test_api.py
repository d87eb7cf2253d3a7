"""pyarrow gives and takes streams through the C API. Run by `make test-peers`."""

import ctypes
import os
import unittest

import pyarrow as pa

import samples

LIBRARY = ctypes.CDLL(os.environ["TV_SHARED_LIBRARY"])
Stream = ctypes.c_void_p * 5


class Error(ctypes.Structure):
    _fields_ = [
        ("tag", ctypes.c_char * 32),
        ("message", ctypes.c_char * 1024),
        ("hint", ctypes.c_char * 1024),
    ]


def call(function, text, reader):
    given, result, error = Stream(), Stream(), Error()
    reader._export_to_c(ctypes.addressof(given))
    if function(text.encode(), given, result, ctypes.byref(error)):
        raise ValueError(f"{error.message.decode()} [{error.tag.decode()}]")
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(result))


def run(pipeline, data):
    result = call(LIBRARY.tidyview_run, pipeline, data.to_reader(400)).read_all()
    result.validate(full=True)
    return result


class Api(unittest.TestCase):
    def test_every_type_goes_in_and_out(self):
        data = samples.table(1000)
        for part in (data, data[13:901], data[:0], samples.with_views(data)[5:]):
            self.assertTrue(samples.values(run("tv-read", part)) == samples.values(part))
        self.assertEqual(run("tv-read", data)["level"].chunk(0).dictionary.to_pylist(), samples.LEVELS)

    def test_query(self):
        data = pa.table({"k": ["a", "b", "a"], "v": [1, 2, 4], "unread": [[1], [], None]})
        query = "SELECT k, sum(v) AS total FROM stdin WHERE k <> 'c' GROUP BY k"
        result = call(LIBRARY.tidyview_query, query, data.to_reader()).read_all()
        self.assertEqual(result.to_pydict(), {"k": ["a", "b"], "total": [5, 2]})

    def test_lists_go_both_ways(self):
        data = pa.table({
            "l": [[1, None], [], None],
            "s": [[{"a": ["x"], "b": b"\xff"}, None], None, [{"a": None, "b": None}]],
            "m": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int64())),
        })
        self.assertEqual(run("tv-read", data).to_pylist(), data.to_pylist())

    def test_failures_are_values(self):
        spans = pa.array([(1, 2, 3), None], pa.month_day_nano_interval())
        data = pa.table({"x": [1, 2**62], "span": spans})
        with self.assertRaisesRegex(ValueError, r'"y".*\[column-not-found\]'):
            run("tv-select y", data)
        with self.assertRaisesRegex(ValueError, r'"span" has type'):
            run("tv-read", data)
        with self.assertRaisesRegex(pa.ArrowInvalid, r"\[overflow\]"):
            run("tv-select x | tv-mutate 'x=x * 4'", data)

    def test_failure_of_the_input(self):
        batch = pa.record_batch({"x": [1]})

        def batches():
            yield batch
            raise RuntimeError("no more")

        reader = pa.RecordBatchReader.from_batches(batch.schema, batches())
        with self.assertRaisesRegex(OSError, "no more"):
            call(LIBRARY.tidyview_run, "tv-read", reader).read_all()
