import itertools

from hypothesis import given
from hypothesis import strategies as st

from gateway.content.menus.numbering import renumbered


@given(st.lists(st.none() | st.integers(0, 8), max_size=5))
def test_the_numbers_ascend_and_no_other_choice_keeps_more(numbers):
    def kept(choice):
        return sum(one == other for one, other in zip(numbers, choice, strict=True))

    result = renumbered(numbers)
    assert all(one < other for one, other in itertools.pairwise([0, *result]))
    assert kept(result) == max(map(kept, itertools.combinations(range(1, 14), len(numbers))))
