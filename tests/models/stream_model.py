"""A reader and a writer of the stream that follow tv-stream(5) alone, held against the tools.

    stream_model.py round-trips FIRST_SEED COUNT | foreign | lies | forwarded BEFORE AFTER | tap
"""

import ctypes
import datetime
import fcntl
import hashlib
import os
import random
import select
import struct
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.restype, XXH3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
OPENING = b"TidyView stream. To see it as text, add | tv-write".ljust(58) + b"\n\0" + struct.pack("<I", 1)
DESCRIPTOR = struct.Struct("<BBBBIIIQQ16s16s")
NONE, BITMAP, PLAIN, OFFSETS, SEQUENCE, TEXT, DICTIONARY, LIST = range(8)
TYPES = "null bool int dec float str date time factor".split()


def checksum(data):
    return XXH3(data, len(data))


def section(data):
    return data + bytes(-len(data) % 16)


def number(data, signed=False):
    return int.from_bytes(data, "little", signed=signed)


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size:self.at]

    def u32(self):
        return number(self.take(4))

    def text(self):
        size = self.u32()
        return None if size == 0xFFFFFFFF else self.take(size).decode()

    def section(self, size):
        data = self.take(size)
        assert not any(self.take(-size % 16))
        return data

    def bits(self, count):
        data = self.section((count + 7) // 8)
        return [data[i // 8] >> i % 8 & 1 for i in range(count)]

    def numbers(self, count, width, signed=False):
        data = self.section(count * width)
        return [number(data[i * width:(i + 1) * width], signed) for i in range(count)]

    def texts(self, count, width, length):
        lengths = self.numbers(count, width) if width else [length] * count
        joined = Cursor(self.section(sum(lengths)))
        return [joined.take(size) for size in lengths]


def frames(data):
    stream = Cursor(data)
    assert stream.take(64) == OPENING
    while stream.at < len(data):
        offset, header = stream.at, stream.take(32)
        kind, head_size, body_size, of_head, of_header = struct.unpack("<4sIQQQ", header)
        head, body = stream.take(head_size), stream.take(body_size)
        assert (of_head, of_header) == (checksum(head), checksum(header[:24]))
        yield kind, offset, of_header, head, body


def read_field(head):
    kind, scale, flags, _, _, n_levels = struct.unpack("<BBBBiI", head.take(12))
    name = [head.text() for _ in range(5)][0]
    levels = [head.text().encode() for _ in range(n_levels)]
    return dict(name=name, type=TYPES[kind], scale=scale, wide=flags & 2, levels=levels)


def chunks(head, body):
    for descriptor in DESCRIPTOR.iter_unpack(head[16:]):
        data, body = body[:descriptor[7]], body[descriptor[7]:]
        assert checksum(data) == descriptor[8]
        yield descriptor, data
    assert not body


def check_zone(field, descriptor, values):
    flags, bounds = descriptor[3], descriptor[9:]
    if field["type"] == "str":
        low, high = (bound[:bound[15]] for bound in bounds)
    elif field["type"] == "float":
        low, high = (struct.unpack_from("<d", bound)[0] for bound in bounds)
    else:
        low, high = (number(bound[:16 if field["wide"] else 8], True) for bound in bounds)
    ordinary = [value for value in values if value is not None and value == value]
    assert values.count(None) == descriptor[4]
    assert flags & 2 or len(ordinary) + descriptor[4] == len(values)
    assert not flags & 1 or all(low <= value <= high for value in ordinary)
    assert not flags & 4 or sorted(ordinary) == values


def read_chunk(field, n_rows, descriptor, data, seen):
    encoding, width, length_width, _, n_nulls, n_entries, length = descriptor[:7]
    seen.add((encoding, length_width if encoding == TEXT else width))
    if encoding == NONE:
        return [None] * n_rows
    chunk, base = Cursor(data), number(descriptor[9][:8], True)
    valid = chunk.bits(n_rows) if n_nulls else [1] * n_rows
    if encoding == BITMAP:
        values = chunk.bits(n_rows)
    elif encoding == PLAIN and field["type"] == "float":
        values = struct.unpack(f"<{n_rows}d", chunk.section(8 * n_rows))
    elif encoding == PLAIN:
        values = chunk.numbers(n_rows, 16 if field["wide"] else 8, True)
    elif encoding in (OFFSETS, SEQUENCE):
        values = [base + i for i in (chunk.numbers(n_rows, width) if encoding == OFFSETS else range(n_rows))]
    elif encoding == TEXT:
        values = chunk.texts(n_rows, length_width, length)
    else:
        codes, entries = chunk.numbers(n_rows, width), chunk.texts(n_entries, length_width, length)
        values = [entries[code] for code in codes]
    assert chunk.at == len(data)
    values = [value if present else None for value, present in zip(values, valid)]
    check_zone(field, descriptor, values)
    return [field["levels"][value] if field["levels"] and value is not None else value for value in values]


def read_selection(n_rows, n_selected, descriptor, data, seen):
    seen.add(("selection", descriptor[0]))
    if descriptor[0] == BITMAP:
        return [i for i, bit in enumerate(Cursor(data).bits(n_rows)) if bit]
    return Cursor(data).numbers(n_selected, 4) if descriptor[0] == LIST else range(n_selected)


def read(data, seen):
    """The fields, and the selected rows, each with its origin last."""
    (kind, _, _, head, _), *rest = frames(data)
    rest = rest[rest[0][0] == b"file":]
    assert kind == b"SCHM" and rest[-1][0] == b"DONE"
    head = Cursor(head)
    fields = [read_field(head) for _ in range(head.u32())]
    origins = dict(type="int", wide=0, levels=[])
    batches = [frame for frame in rest if frame[0] == b"ROWS"]
    rows, n_carried = [], 0
    for _, _, _, head, body in batches:
        n_rows, n_selected = struct.unpack_from("<QQ", head)
        *parts, selection = chunks(head, body)
        columns = [read_chunk(field, n_rows, *part, seen) for field, part in zip(fields + [origins], parts)]
        selected = read_selection(n_rows, n_selected, *selection, seen)
        rows += [[column[i] for column in columns] for i in selected]
        n_carried += n_rows
    order = sum(i * batch[2] for i, batch in enumerate(batches, 1)) % 2**64
    index = next((frame for frame in rest if frame[0] == b"indx"), None)
    end = (len(batches), order, rest[len(batches)][1], index[1] if index else 0, n_carried, len(rows))
    assert struct.unpack("<6Q", rest[-1][3]) == end
    assert not index or list(struct.unpack_from(f"<{len(batches)}Q", index[3])) == [b[1] for b in batches]
    return fields, rows


def run(command, data=None, **settings):
    shell = ["bash", "-o", "pipefail", "-c", command]
    return subprocess.run(shell, input=data, capture_output=True, env={**os.environ, **settings})


def output(command, data=None, **settings):
    done = run(command, data, **settings)
    assert done.returncode == 0, (command, done.stderr)
    return done.stdout


def read_as_a_tool(pipe):
    """What one of the tools would get from this pipe."""
    select.select([pipe], [], [])
    fcntl.lockf(pipe, fcntl.LOCK_SH, 1, 0)
    return pipe.read()


EPOCH = datetime.datetime(1970, 1, 1)


def spread(rng):
    low = rng.choice([0, -5, 2**40, -2**63])
    width = rng.choice([0, 255, 256, 65535, 65536, 2**32 - 1, 2**32, 2**63 - 1 - low])
    return lambda: low + rng.choice([0, width, rng.randint(0, width)])


def words(rng):
    size, n_values = rng.choice([1, 3, 15, 16, 300]), rng.choice([1, 4, 400, 10**6])
    even = rng.random() < 0.4

    def word():
        n = rng.randrange(n_values)
        uneven = "é" * (n % 2) + "w" * (n % size) + f"_{n}"
        return (f"{n:x}".rjust(size, "w")[-size:] if even else uneven).encode()

    return word


def decimal_text(units):
    return f"{Decimal((units < 0, tuple(map(int, str(abs(units)))), -3)):f}"


# For each column: its --type, a maker of stored values, and their text.
COLUMNS = {
    "b": ("bool", lambda rng: lambda: rng.randrange(2), lambda value: "true" if value else "false"),
    "i": ("int", spread, str),
    "d": ("dec:3", lambda rng: lambda: rng.randint(-10**6, 10**6), decimal_text),
    "w": ("dec:3", lambda rng: lambda: rng.randint(-10**37, 10**37), decimal_text),
    "f": (
        "float",
        lambda rng: lambda: rng.choice([rng.uniform(-9, 9)] * 30 + [float("nan"), float("inf"), -0.0]),
        lambda value: repr(value).replace("nan", "NaN").replace("inf", "Inf"),
    ),
    "s": ("str", words, bytes.decode),
    "day": (
        "date",
        lambda rng: lambda: rng.randint(-9999, 29999),
        lambda days: (EPOCH + datetime.timedelta(days)).date().isoformat(),
    ),
    "t": (
        "time",
        lambda rng: lambda: rng.randint(-10**9, 10**9),
        lambda seconds: (EPOCH + datetime.timedelta(seconds=seconds)).isoformat(),
    ),
}


def digest(fields, rows):
    """As tv-audit(1) defines it."""

    def counted(data):
        return struct.pack("<I", len(data)) + data

    def value(field, cell):
        if field["type"] in ("str", "factor"):
            return counted(cell)
        if field["type"] == "float":
            return struct.pack("<d", cell) if cell == cell else struct.pack("<Q", 0x7FF8 << 48)
        if field["type"] == "time":
            return struct.pack("<qI", cell, 0)
        return cell.to_bytes({"bool": 1, "dec": 16}.get(field["type"], 8), "little", signed=True)

    table = hashlib.sha256()
    for i, field in enumerate(fields):
        kind = f"dec:{field['scale']}" if field["type"] == "dec" else field["type"]
        used = {row[i] for row in rows}
        levels = [level for level in field["levels"] if level in used]
        table.update(b"".join(map(counted, [field["name"].encode(), kind.encode(), *levels])))
        cells = (b"\0" if row[i] is None else b"\1" + value(field, row[i]) for row in rows)
        table.update(hashlib.sha256(b"".join(cells)).digest())
    return table.hexdigest()


def round_trip(seed, seen):
    rng = random.Random(seed)
    n_rows, share = rng.choice([1, 7, 65, 1000, 1000]), rng.choice([2, 50, 100])
    columns = []
    for _, maker, _ in COLUMNS.values():
        draw, nulls = maker(rng), rng.choice([0, 0, 0, 0.2, 0.2, 1])
        columns.append([None if rng.random() < nulls else draw() for _ in range(n_rows)])
    lots = [rng.randrange(100) for _ in range(n_rows)]
    lines = [",".join([*COLUMNS, "lot"])]
    for *cells, lot in zip(*columns, lots):
        texts = ("" if cell is None else column[2](cell) for cell, column in zip(cells, COLUMNS.values()))
        lines.append(",".join([*texts, str(lot)]))
    Path("t.csv").write_text("\n".join(lines) + "\n")
    numbered = enumerate(zip(zip(*columns), lots), 1)
    expected = [[*cells, lot, cells[5], row] for row, (cells, lot) in numbered if lot < share]

    types = " ".join(f"--type {name}={column[0]}" for name, column in COLUMNS.items())
    pipeline = f"tv-read {types} t.csv | tv-mutate 'level=factor(s)' | tv-filter 'lot < {share}'"
    for ending in ("", "--to tv" if seed % 2 else "| cat"):
        settings = {**os.environ, "TV_BATCH_ROWS": rng.choice(["3", "64", "8192", "8192"])}
        command = f"{pipeline} {ending}"
        with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, env=settings) as shell:
            stream = read_as_a_tool(shell.stdout)
        fields, rows = read(stream, seen)
        assert repr(rows) == repr(expected), seed
        found = output("tv-audit digest --to csv", stream, TV_BATCH_ROWS=rng.choice(["5", "8192"]))
        assert found.decode().split() == ["digest", digest(fields, expected)], seed


def round_trips(first_seed, count):
    seen = set()
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        round_trip(seed, seen)
    wanted = {(NONE, 0), (BITMAP, 0), (PLAIN, 0), (SEQUENCE, 0)}
    wanted |= {(OFFSETS, width) for width in (0, 1, 2, 4)}
    wanted |= {(encoding, width) for encoding in (TEXT, DICTIONARY) for width in (0, 1, 2)}
    wanted |= {("selection", encoding) for encoding in (NONE, BITMAP, LIST)}
    assert wanted <= seen, wanted - seen


def frame(kind, head, body=b""):
    header = struct.pack("<4sIQQ", kind, len(section(head)), len(body), checksum(section(head)))
    return header + struct.pack("<Q", checksum(header)) + section(head) + body


def chunk(encoding, *sections, width=0, length_width=0, n_entries=0, base=0):
    data = b"".join(map(section, sections))
    low = base.to_bytes(16, "little", signed=True)
    members = (encoding, width, length_width, 0, 0, n_entries, 0, len(data), checksum(data), low, b"")
    return DESCRIPTOR.pack(*members), data


def write(kind, column, selection=chunk(NONE), n_selected=2, extra=b""):
    """One batch of two rows in one column, x."""
    field = struct.pack("<BBBBiII", TYPES.index(kind), 0, 0, 0, 0, 0, 1) + b"x" + b"\xff" * 16
    descriptors, data = zip(column, chunk(NONE), selection)
    batch = frame(b"ROWS", struct.pack("<QQ", 2, n_selected) + b"".join(descriptors), b"".join(data))
    start = OPENING + frame(b"SCHM", struct.pack("<I", 1) + field + bytes(8)) + extra + batch
    return start + frame(b"DONE", struct.pack("<6Q", 1, number(batch[24:32]), len(start), 0, 2, n_selected))


def foreign():
    numbers = chunk(SEQUENCE, base=-1)
    streams = {
        "-1 0": write("int", numbers, extra=frame(b"note", b"later releases may add frames", bytes(32))),
        "0": write("int", numbers, chunk(LIST, struct.pack("<I", 1)), 1),
        "1970-01-11 1970-01-08": write("date", chunk(OFFSETS, b"\3\0", width=1, base=7)),
        "é ab": write("str", chunk(TEXT, struct.pack("<II", 2, 2), "éab".encode(), length_width=4)),
    }
    for values, stream in streams.items():
        Path("foreign.tv").write_bytes(stream)
        for command in ("tv-write", "tv-write -i foreign.tv"):
            assert output(command, stream).decode().split() == ["x", *values.split()]


def lies():
    """Each has good checksums."""
    numbers = chunk(SEQUENCE)
    streams = [
        write("int", chunk(PLAIN)),
        write("int", chunk(OFFSETS, bytes(6), width=3)),
        write("int", chunk(TEXT)),
        write("int", chunk(200)),
        write("date", chunk(SEQUENCE, base=2**60)),
        write("factor", numbers),
        write("str", chunk(TEXT, b"\x10\x10", b"short", length_width=1)),
        write("str", chunk(TEXT, b"\1\1", "é".encode(), length_width=1)),
        write("str", chunk(TEXT, b"\1\1", b"a\xff", length_width=1)),
        write("str", chunk(DICTIONARY, b"\0\1", b"\1", b"a", width=1, length_width=1, n_entries=1)),
        write("int", numbers, chunk(LIST, struct.pack("<I", 2)), 1),
        write("int", numbers, chunk(BITMAP, b"\3"), 1),
        write("int", numbers, n_selected=3),
        write("int", numbers, extra=frame(b"NEXT", b"")),
    ]
    for i, stream in enumerate(streams):
        done = run("tv-write -o out.csv", stream)
        assert done.returncode == 2 and done.stderr.endswith((b"[bad-input]\n", b"[unsupported]\n")), i


def forwarded(*paths):
    """Two streams have the same chunks for their columns and origins, and different selections."""
    before, after = (
        [list(chunks(*parts[3:])) for parts in frames(Path(path).read_bytes()) if parts[0] == b"ROWS"]
        for path in paths
    )
    assert before and [batch[:-1] for batch in before] == [batch[:-1] for batch in after]
    assert before != after


def tap():
    sys.stdout.buffer.write(read_as_a_tool(sys.stdin.buffer))


if __name__ == "__main__":
    tasks = {"round-trips": round_trips, "foreign": foreign, "lies": lies, "forwarded": forwarded, "tap": tap}
    tasks[sys.argv[1]](*sys.argv[2:])
