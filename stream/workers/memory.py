"""Giving a dropped ledger's memory back to the system."""

import ctypes
import gc
import platform


def release_memory() -> None:
    # Tracebacks and tasks hold a ledger in cycles. The collector counts objects and not bytes, so
    # left to itself it would not come before several more had been built.
    gc.collect()
    # glibc keeps what each thread has freed for that thread, and any thread may restore next.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
