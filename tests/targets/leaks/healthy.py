"""A service with bounded caches. It is warm after its first 200 requests."""

import collections
import functools
import json

RECENT = collections.deque(maxlen=100)
HITS = collections.Counter()


@functools.lru_cache(maxsize=128)
def page(number):
    return [{"title": f"item {number:06}.{item}"} for item in range(20)]


def serve(request):
    RECENT.append(json.dumps(page(request)))
    HITS[request % 50] += 1
