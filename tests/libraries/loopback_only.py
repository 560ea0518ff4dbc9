"""Run a command with loopback as its only network, which is how Ray must run.

unshare --net --map-root-user python tests/libraries/loopback_only.py COMMAND...
"""

import fcntl
import os
import socket
import struct
import sys

SET_FLAGS, UP_AND_RUNNING = 0x8914, 0x41


def require_loopback_alone():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise SystemExit(f"refusing to run: this network namespace has {interfaces}, not loopback alone")


if __name__ == "__main__":
    require_loopback_alone()
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    os.execvp(sys.argv[1], sys.argv[1:])
