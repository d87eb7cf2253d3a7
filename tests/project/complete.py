"""Types lines into a real shell on a terminal, and prints the arguments that each line ends up with.

complete.py bash|zsh|fish COMPLETIONS_FOLDER LINE...
"""

import os
import pty
import re
import select
import shutil
import signal
import sys

STUBS = ("tv-sort", "tv-filter", "tv-join", "tv-distinct")


def start(shell, folder):
    """Returns the shell's command and its first line. The tools to complete only show their arguments."""
    if shell == "fish":
        stubs = "".join(f"function {t}; printf '<%s>' $argv; echo =(math 1+1)=; end; " for t in STUBS)
        return [
            "fish",
            "--no-config",
        ], f"set fish_autosuggestion_enabled 0; source {folder}/tidyview.fish; {stubs}"
    stubs = "".join(f"""{tool}() {{ printf '<%s>' "$@"; echo "=$((1+1))="; }}; """ for tool in STUBS)
    if shell == "bash":
        return ["bash", "--norc"], f"source {folder}/tidyview.bash; {stubs}"
    os.makedirs("functions", exist_ok=True)
    shutil.copy(f"{folder}/tidyview.zsh", "functions/_tidyview")
    return ["zsh", "-f"], f"fpath+=($PWD/functions); autoload compinit; compinit -u -D; {stubs}"


def answer(terminal, line):
    os.write(terminal, line.encode() + b"\n")
    seen = ""
    while not (found := re.search(r"((<[^<>\n]*>)+)=2=", seen)):
        if not select.select([terminal], [], [], 20)[0]:
            sys.exit(f"no answer to {line!r} in {seen[-600:]!r}")
        seen += os.read(terminal, 65536).decode(errors="replace")
    return found[1]


def main(shell, folder, *lines):
    command, setup = start(shell, folder)
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(shell, command, os.environ | {"HOME": os.getcwd(), "TERM": "xterm"})
    try:
        answer(terminal, setup + "tv-sort ready")
        for line in lines:
            print(answer(terminal, line))
    finally:
        os.kill(pid, signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
