"""Finding how much memory is left, and keeping a model's files out of it."""

import ctypes
import math
import mmap
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

_OUR_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of control groups, by its controller: the limit's file, and the statistic of
# what is in use. That leaves out cached files, which the kernel drops when it must.
_LIMITS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def gigabytes(size: float) -> str:
    """Write a count of bytes for people to read."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def available_memory(with_swap: bool = False) -> int:
    """Find how many more bytes this process could have."""
    if sys.platform == "darwin" and with_swap:  # it compresses and swaps out others as needed
        return psutil.virtual_memory().total
    swap = psutil.swap_memory().free if with_swap else 0
    return min([psutil.virtual_memory().available, *_left_in_containers()]) + swap


def _left_in_containers() -> Iterator[int]:
    """Yield what is left under the limit of each control group that holds this process."""
    for line in _OUR_GROUPS.read_text().splitlines() if _OUR_GROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in _LIMITS:
            continue
        limit, in_use = _LIMITS[controller]
        path = Path(group.lstrip("/"))
        for folder in (_GROUPS / controller / part for part in (path, *path.parents)):
            with suppress(OSError, ValueError, KeyError):  # it is out of sight, or has no limit
                usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield max(int((folder / limit).read_text()) - int(usage[in_use]), 0)


@contextmanager
def released_in_turn(model: Any) -> Iterator[None]:
    """Take each layer's weight out of this process's memory after it runs, until its next use.

    transformers maps a model's files, so one pass would otherwise leave all of them resident.
    """
    spans = _mapped_spans(Path(model.name_or_path))
    with ExitStack() as hooks:
        for layer in model.modules():
            for weight in layer.parameters(recurse=False):
                if any(weight.data_ptr() in span for span in spans):
                    hooks.enter_context(layer.register_forward_hook(partial(_release, weight.data)))
        yield


def _mapped_spans(folder: Path) -> list[range]:
    """Find the addresses of a folder's weights, where no page differs from its file."""
    if sys.platform != "linux":
        return []
    files = {str(file.resolve()) for file in folder.glob("*.safetensors")}
    return [
        range(*(int(end, 16) for end in mapping.addr.split("-")))
        for mapping in psutil.Process().memory_maps(grouped=False)
        if mapping.path in files and not mapping.anonymous and not mapping.swap
    ]


def _release(weight: Any, *_: Any) -> None:
    """Drop a mapped tensor's pages. The hook holds the tensor, so the mapping is still there."""
    before = weight.data_ptr() % mmap.PAGESIZE
    start, size = weight.data_ptr() - before, weight.nbytes + before
    ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_DONTNEED)
