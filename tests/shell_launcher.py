"""Gives a shell a `callclass` that forks from launcher.py, and so skips its start-up.

`shell_launcher.py FOLDER` writes that program into the folder, prints a line when it is ready, and
serves it until stdin closes. Each command gets its own connection, since a pipe's run together.
"""

import os
import select
import socket
import sys
from pathlib import Path

from launcher import serve, warm_up

CLIENT = """\
import json, os, socket, sys
request = {"arguments": sys.argv[1:], "folder": os.getcwd(), "environment": dict(os.environ)}
os.chdir(os.path.dirname(__file__))  # a socket's path must be short
channel = socket.socket(socket.AF_UNIX)
channel.connect("socket")
socket.send_fds(channel, [b"."], [0, 1, 2])
channel.sendall(json.dumps(request).encode() + b"\\n")
sys.exit(int(channel.makefile().readline()))
"""


def main(folder):
    warm_up()
    os.chdir(folder)
    Path("client.py").write_text(CLIENT)
    Path("callclass").write_text(
        f"#!/bin/sh\nexec '{sys.executable}' -S '{folder}/client.py' \"$@\"\n"
    )
    Path("callclass").chmod(0o755)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("socket")
    listener.listen()
    children = []
    print(flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        channel, _ = listener.accept()
        if not (child := os.fork()):
            serve(channel)
            os._exit(0)
        channel.close()
        children.append(child)
    for child in children:
        os.waitpid(child, 0)


if __name__ == "__main__":
    main(sys.argv[1])
