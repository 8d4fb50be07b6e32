"""webmux with a record of what has reached the disk, and a way to lose its children's exit codes."""

import os
import signal
import sys

import webmux
from webmux_wire.endpoint import unary

synced_sizes = {}


def fsync(descriptor, real=os.fsync):
    size = os.fstat(descriptor).st_size
    real(descriptor)
    synced_sizes[os.readlink(f"/proc/self/fd/{descriptor}")] = size


@unary("probe/synced")
def synced(host):
    return dict(synced_sizes)


@unary("probe/ignoreChildren")
def ignore_children(host):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


if __name__ == "__main__":
    os.fsync = fsync
    sys.exit(webmux.main())
