"""How much memory another process holds of its own, without the files that it has mapped."""

import ctypes
import functools
import os
import sys

import psutil

from actors.system.announce import announce

LIBPROC = "/usr/lib/libproc.dylib"


class _ResourceUsage(ctypes.Structure):
    """macOS's `rusage_info_v0`."""

    _fields_ = (
        ("uuid", ctypes.c_uint8 * 16),
        ("earlier", ctypes.c_uint64 * 7),
        ("phys_footprint", ctypes.c_uint64),
        ("later", ctypes.c_uint64 * 2),
    )


@functools.cache
def _library(path: str) -> ctypes.CDLL:
    return ctypes.CDLL(path, use_errno=True)


def _footprint(process: psutil.Process) -> int:
    """psutil's own way needs root on macOS, for any process but the caller's."""
    usage = _ResourceUsage()
    if _library(LIBPROC).proc_pid_rusage(process.pid, 0, ctypes.byref(usage)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(usage.phys_footprint)


def _unshared(process: psutil.Process) -> int:
    used = process.memory_info()
    return used.rss - used.shared


@functools.cache
def _warn_once() -> None:
    announce("Lean's memory cannot be read on this machine, so --memory-mb is not kept.")


def private_bytes(process: psutil.Process, platform: str = sys.platform) -> int:
    try:
        return _footprint(process) if platform == "darwin" else _unshared(process)
    except (psutil.NoSuchProcess, ProcessLookupError):
        return 0
    except (psutil.Error, OSError):
        _warn_once()
        return 0
