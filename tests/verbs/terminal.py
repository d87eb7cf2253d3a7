"""Runs a shell command on a terminal of its own, and prints what it wrote there.

    terminal.py COLUMNS LINES COMMAND
"""

import contextlib
import fcntl
import os
import pty
import struct
import sys
import termios

columns, lines, command = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack("4H", int(lines), int(columns), 0, 0))
    os.execvpe("bash", ["bash", "-c", command], {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"})
written = b""
with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
    while chunk := os.read(terminal, 65536):
        written += chunk
sys.stdout.buffer.write(written.replace(b"\r\n", b"\n"))
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
