"""Pages of nested blocks with random edits, and what a merge of two such edits has to hold."""

import copy
import re
from collections import Counter
from dataclasses import dataclass, field

_REPEATED = "Call"


@dataclass
class Page:
    """A paragraph is its one word, and a group is a list."""

    blocks: list
    touched: set = field(default_factory=set)  # The words that were edited in place. None for other edits.

    @classmethod
    def made(cls, dice):
        words = (_REPEATED if dice.random() < 0.15 else f"word{number}" for number in range(1000))

        def some(depth):
            count = dice.randint(2, 5)
            return [
                some(depth + 1) if depth < 2 and dice.random() < 0.3 else next(words) for _ in range(count)
            ]

        return cls(some(0))

    @property
    def markup(self):
        return _markup(self.blocks)

    def edited(self, dice, who):
        page = Page(copy.deepcopy(self.blocks))
        for turn in range(dice.randint(1, 2)):
            holder = dice.choice([each for each in _lists(page.blocks) if each] or [None])
            at, action = dice.randrange(len(holder)), dice.choice(["edit"] * 4 + ["add", "remove", "move"])
            if action == "edit" and isinstance(holder[at], str):
                page.touched.add(holder[at])
                holder[at] += f"-{who}{turn}"
                continue
            page.touched.add(None)
            if action == "remove":
                del holder[at]
            elif action == "move":
                holder.insert(dice.randrange(len(holder)), holder.pop(at))
            else:
                holder.insert(at + dice.randint(0, 1), f"new-{who}{turn}")
        return page

    def is_edited_apart(self, ours, theirs):
        """Then a conflict would be needless."""
        return not ours.touched & theirs.touched and not (ours.touched | theirs.touched) & {None, _REPEATED}

    def problem_with(self, result, ours, theirs):
        base, wanted, outside, got = (
            _words(each) for each in (self.markup, ours.markup, theirs.markup, result)
        )
        expected = Counter(outside)
        expected.update(wanted)
        expected.subtract(base)
        if expected != Counter(got):
            return "a paragraph was lost, doubled or brought back"
        if None not in ours.touched | theirs.touched:
            in_place = [
                mine if mine != was else other for was, mine, other in zip(base, wanted, outside, strict=True)
            ]
            return None if got == in_place else "an edit went to another paragraph"
        if None not in ours.touched and [each.split("-ours")[0] for each in got] != outside:
            return "the outside order was not kept"
        return None


def _lists(blocks):
    yield blocks
    for each in blocks:
        if isinstance(each, list):
            yield from _lists(each)


def _markup(blocks):
    return "\n\n".join(
        f"<!-- wp:paragraph -->\n<p>{each}</p>\n<!-- /wp:paragraph -->"
        if isinstance(each, str)
        else f'<!-- wp:group -->\n<div class="wp-block-group">{_markup(each)}</div>\n<!-- /wp:group -->'
        for each in blocks
    )


def _words(markup):
    return re.findall(r"<p>(.*?)</p>", markup)
