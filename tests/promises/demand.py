"""A reader that speaks for itself on the back channel, as tv-stream(5) describes it.

demand.py HOW WORD... copies standard input to standard output, and prints the names that it heard. It
sends the words itself, from a child that does not hold the lock (HOW is "stranger"), or not at
all ("silent")."""
import fcntl
import os
import select
import socket
import struct
import sys

FLOCK = "hhqqi"
how, words = sys.argv[1], sys.argv[2:]
select.select([0], [], [])
fcntl.lockf(0, fcntl.LOCK_SH, 1, 0)
lock = struct.unpack(FLOCK, fcntl.fcntl(0, fcntl.F_GETLK, struct.pack(FLOCK, fcntl.F_WRLCK, 0, 16, 0, 0)))
assert lock[0] == fcntl.F_WRLCK, "the writer offers no back channel"
message = "".join(word + "\0" for word in words).encode()
channel = socket.socket(socket.AF_UNIX)


def speak():
    channel.connect(f"\0{lock[2] - 16:05x}")
    if how != "silent":
        channel.sendall(struct.pack("<I", 1 << 30 if how == "huge" else len(message)) + message)


if how != "stranger":
    speak()
elif os.fork():
    os.wait()
else:
    speak()
    os._exit(0)
opening = os.read(0, 64)
try:
    heard = channel.recv(4, socket.MSG_WAITALL)
    names = channel.recv(struct.unpack("<I", heard)[0], socket.MSG_WAITALL) if heard else b""
except ConnectionResetError:
    names = b""
n_list_bytes = int(names.split(b"\0")[0].split()[1]) if names else 0
print(*names[:len(names) - n_list_bytes].decode().split("\0")[1:-1], file=sys.stderr)
sys.stdout.buffer.write(opening + sys.stdin.buffer.read())
