"""Runs the examples of manual pages, and prints those whose output differs from what the page shows.

    manual.py EXAMPLES_FOLDER PAGE...
"""

import difflib
import re
import shutil
import subprocess
import sys
from pathlib import Path

ESCAPES = {
    "e": "\\",
    "\\": "\\",
    "-": "-",
    "&": "",
    " ": " ",
    "(aq": "'",
    "(dq": '"',
    "(ga": "`",
    "(ha": "^",
    "(ti": "~",
    "(rs": "\\",
    "fB": "",
    "fI": "",
    "fR": "",
    "fP": "",
}
CONTINUED = re.compile(r"(\\|\||&&)$")
HERE_DOCUMENT = re.compile(r"<< ?['\"]?(\w+)")


def unescape(line):
    def character(match):
        return chr(int(match[1][2:-1], 16)) if match[1].startswith("[u") else ESCAPES[match[1]]

    return re.sub(r"\\(\[u\w+\]|\(..|f.|.)", character, line)


def is_incomplete(command):
    document = HERE_DOCUMENT.search(command[0])
    if document:
        return document[1] not in command[1:]
    if CONTINUED.search(command[-1]):
        return True
    text = "\n".join(command)
    return "'" in re.sub(r"""\\.|'[^']*'|"(\\.|[^"\\])*"|\s#.*""", "", text)


def examples(page):
    """Gives (command lines, output lines). A block without a prompt is an illustration."""
    for block in re.findall(r"^\.EX\n(.*?)^\.EE$", page.read_text(), re.MULTILINE | re.DOTALL):
        found = []
        for line in map(unescape, block.splitlines()):
            if found and not found[-1][1] and is_incomplete(found[-1][0]):
                found[-1][0].append(line.removeprefix("> "))
            elif line.startswith("$ "):
                found.append(([line[2:]], []))
            elif found:
                found[-1][1].append(line)
        yield from found


def main(source, *pages):
    n_run = n_wrong = 0
    for page in map(Path, pages):
        folder = shutil.copytree(source, page.name)
        for command, expected in examples(page):
            script = "\n".join(command)
            done = subprocess.run(
                ["bash", "-c", script],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=120,
            )
            given = done.stdout.splitlines()
            n_run += 1
            if given != expected:
                n_wrong += 1
                print(
                    f"{page.name}: $ {script}", *difflib.unified_diff(expected, given, lineterm=""), sep="\n"
                )
    print(f"{n_run} examples, {n_wrong} wrong")
    return n_wrong > 0 or n_run == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
