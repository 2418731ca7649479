"""Keeps a long-lived process small. glibc would keep, for each thread, all that its largest arrays once took."""

import ctypes

M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8
LARGE_BYTES = 1 << 19


def share_one_heap() -> None:
    """Call it before starting threads."""
    if tune := getattr(ctypes.CDLL(None), "mallopt", None):
        tune(M_ARENA_MAX, 1)
        tune(M_MMAP_THRESHOLD, LARGE_BYTES)


def release_memory() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
