"""Sums up the edits that many items share, so that those which differ stand out."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gateway.pages.views.items import ItemView
from gateway.pages.views.values import Exchange

_LEAST_ITEMS = 3
_MOST_SHARED = 6


class Shared(NamedTuple):
    exchange: Exchange
    places: int


class Grouped(NamedTuple):
    shared: list[Shared]
    alike: list[ItemView]  # `shared` says all that changes in these.
    others: list[ItemView]


def grouped(items: Sequence[ItemView]) -> Grouped:
    usual = [state for state, _count in Counter(each.edit.state for each in items).most_common(1)]
    plain = [each for each in items if each.exchanges and each.edit.state in usual]
    in_items = Counter(exchange for each in plain for exchange in dict.fromkeys(each.exchanges))
    common = {each for each, count in in_items.most_common(_MOST_SHARED) if count >= _LEAST_ITEMS}
    alike = [each for each in plain if common.issuperset(each.exchanges)]
    if len(alike) < _LEAST_ITEMS:
        return Grouped([], [], list(items))
    places = Counter(exchange for each in alike for exchange in each.exchanges)
    summed_up = set(alike)
    return Grouped(
        [Shared(*each) for each in places.most_common()],
        alike,
        [each for each in items if each not in summed_up],
    )
