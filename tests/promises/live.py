"""live.py lockstep PIPELINE...: each row must come out before the next goes in.
live.py timing N: N seeded inputs give the same output and error whole, by lines and in random scraps."""

import json
import random
import select
import subprocess
import sys
import time

PATIENCE_SECONDS = 30


def start(pipeline):
    pipe = subprocess.PIPE
    return subprocess.Popen(["bash", "-c", pipeline], stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


def lockstep(pipeline):
    """The last stage writes a line for each row, whose first value is the row's number."""
    with start(pipeline) as process:
        process.stdin.write(b"k,g,x\n")
        for k in range(1, 5):
            process.stdin.write(f"{k},{'ab'[k % 2]},{k}.5\n".encode())
            if not select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]:
                sys.exit(f"{pipeline}: row {k} is held back")
            line = process.stdout.readline()
            if not line or next(iter(json.loads(line).values())) != k:
                sys.exit(f"{pipeline}: row {k} gave {line} {process.communicate()}")


def feed(pipeline, scraps):
    with start(pipeline) as process:
        try:
            for scrap in scraps:
                process.stdin.write(scrap)
                time.sleep(0.002)
        except BrokenPipeError:
            pass
        return process.communicate(), process.returncode


def random_input(rng):
    rows = [
        (i // 3 if rng.random() < 0.97 else 0, rng.choice(["a", "é b", "Total"]),
         rng.choice(["1", "2.50", "-3", "1e-3"] * 9 + ["007", "x"]))
        for i in range(rng.randint(1, 12))
    ]
    options, head, form = rng.choice([
        ("", "k,s,x\r\n", '{},"{}",{}\r\n'),
        ("", "\ufeffk;s;x\n\n", '{};"{}\n";{}\n'),
        ("--names k,s,x", "", "{}\t{}\t{}\n"),
        ("", "", '{{"k":{},\n"s":"{}","x":{}}}\n'),
        ("--from logfmt", "", 'k={} s="{}" x={}\n'),
        ("--sep space", "k   s       x\n", "{:<4}{:<8}{}\n"),
        (r"--pattern '(?<k>\d+) (?<s>.*) (?<x>\S+)'", "", "{} {} {}\n"),
    ])
    return options, (head + "".join(form.format(*row) for row in rows)).encode()


def timing(seed):
    rng = random.Random(seed)
    options, text = random_input(rng)
    stage = rng.choice([
        "tv-filter 'x > 0'", "tv-group --sorted --by k 't=sum(x)' 'f=first(s)'", "tv-distinct x",
        "tv-mutate --by s 'c=cumsum(x)'",
    ])
    pipeline = f"tv-read --live {options} | {stage} --to csv"
    cuts = [0, *sorted(rng.sample(range(1, len(text)), min(len(text) - 1, 25))), len(text)]
    whole = feed(pipeline, [text])
    for scraps in text.splitlines(True), [text[a:b] for a, b in zip(cuts, cuts[1:])]:
        (output, _), status = feed(pipeline, scraps)
        if (output, status) != (whole[0][0], whole[1]):
            sys.exit(f"seed {seed}: {pipeline}\n{text}\n{whole}\n{output} {status}")
    return whole[1] == 0


if sys.argv[1] == "lockstep":
    for each in sys.argv[2:]:
        lockstep(each)
elif 2 * sum(map(timing, range(int(sys.argv[2])))) < int(sys.argv[2]):
    sys.exit("most inputs were refused")
