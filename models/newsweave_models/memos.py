"""Remembers the results of pure functions, in a way that one process can hand to another."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

Results = dict[str, dict[Any, Any]]
"""By the name of the function."""

_MOST = 1 << 14

_memos: dict[str, "_Memo[Any, Any]"] = {}


class _Memo(dict[K, V], Generic[K, V]):
    def __init__(self, work: Callable[[K], V]) -> None:
        self._work = work

    def __missing__(self, key: K) -> V:
        value = self._work(key)
        self.learn({key: value})
        return value

    def learn(self, results: dict[K, V]) -> None:
        if len(self) + len(results) > _MOST:
            self.clear()
        self.update(results)


def remembered(work: Callable[[K], V]) -> Callable[[K], V]:
    memo = _memos[f"{work.__module__}.{work.__name__}"] = _Memo(work)
    return memo.__getitem__


def give_up() -> Results:
    """All that this process has worked out since it was last asked."""
    results = {name: dict(memo) for name, memo in _memos.items()}
    for memo in _memos.values():
        memo.clear()
    return results


def learn(results: Results) -> None:
    for name, its in results.items():
        _memos[name].learn(its)
