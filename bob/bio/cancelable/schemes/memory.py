"""The parameters of recently used keys.

They are kept beside each scheme, not in it, so that they are never pickled or cloned with it.
"""

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from ..keys import Key
from .maps import keyed_maps, size_of

MAX_BYTES = 2**28
_MAX_ENTRIES = 256

_caches: WeakKeyDictionary[object, LRUCache] = WeakKeyDictionary()
_lock = threading.Lock()


def remembered(
    owner: object, key: Key, purpose: bytes, key_id: str | None, draw: Callable[[], Any]
) -> Any:
    """The result of ``draw``, from the owner's last call for the same secret if it is kept."""
    with _lock:
        cache = _caches.get(owner)
        if cache is None:
            cache = _caches[owner] = LRUCache(MAX_BYTES, _charge)
        entry = cache.get((purpose, key_id))
    if entry is None or not (entry.key is key or entry.key == key):
        entry = _Entry(key, draw())
        with _lock:
            cache[purpose, key_id] = entry
    elif key_id is None and not entry.reused:
        # A shared key that is used twice will be used many times.
        entry.reused = True
        for keyed_map in keyed_maps(entry.parameters):
            keyed_map.expect_reuse()
    return entry.parameters


class _Entry:
    def __init__(self, key: Key, parameters: Any) -> None:
        self.key, self.parameters, self.reused = key, parameters, False


def _charge(entry: _Entry) -> int:
    """Small entries are limited in number, and the largest is kept alone."""
    return min(max(size_of(entry.parameters), MAX_BYTES // _MAX_ENTRIES), MAX_BYTES)
