"""How long the work on a large page holds the event loop, and how it grows with the page."""

import asyncio
import gc
import time

from gateway.changes import diff
from gateway.content.item import fingerprint
from gateway.markup import exact_edits, matching
from gateway.markup.content_tree import ContentTree
from gateway.markup.forms import Form
from gateway.markup.meaning import same_markup
from gateway.markup.wording import Wording

MEGABYTE = 1_000_000
SENTENCE = "Our bread is baked each morning from flour, water &amp; salt. "
ESCAPED = SENTENCE.replace("&", "\\u0026")
# What stands around the whole page, and one part of it.
PAGES = {
    "blocks": (
        "{}",
        f"<!-- wp:paragraph --><p>Loaf {{}}. <b>Fresh:</b> {SENTENCE * 3}</p><!-- /wp:paragraph -->\n\n",
    ),
    "Divi 5": (
        "{}",
        f'<!-- wp:divi/text {{{{"content":{{{{"innerContent":"\\u003cp\\u003eLoaf {{}}. {ESCAPED * 3}"}}}}}}}} /-->',
    ),
    "Divi 4": ("{}", f'[et_pb_blurb title="Loaf {{}}."]{SENTENCE * 3}[/et_pb_blurb]'),
    "one paragraph": ("<p>{}</p>", f"Loaf {{}}. {SENTENCE * 3}"),
    "one block": ('<!-- wp:divi/text {{"innerContent":"{}"}} /-->', f"Loaf {{}}. {ESCAPED * 3}"),
}
PAIRS = [(f"Loaf {number * 20}.", f"Roll {number}.") for number in range(50)]
JOBS = {
    "50 exact replacements": lambda page, _: exact_edits.replace_each(page, PAIRS),
    "find and replace": lambda page, _: matching.replace(
        page, Form.HTML, [Wording(*each) for each in PAIRS[:3]]
    ),
    "check": exact_edits.check_edit,
    "outline": lambda page, _: ContentTree(page).outline(),
    "comparison": same_markup,
    "diff": lambda page, changed: (
        diff.summary(page, changed, Form.HTML),
        diff.unseen(page, changed, Form.HTML),
    ),
    "hash": lambda page, _: fingerprint(page),
}


def page_of(shape: str, size: int) -> str:
    whole, part = PAGES[shape]
    return whole.format("".join(part.format(number) for number in range(size // len(part))))


async def measured(job, page: str) -> tuple[float, float]:
    """The job's CPU seconds, and the most of them that passed while the loop was due to run."""
    changed = page.replace("Loaf 1000.", "Roll.")
    gc.collect()
    started = last = time.process_time()
    longest, work = 0.0, asyncio.ensure_future(asyncio.to_thread(job, page, changed))
    while not work.done():
        await asyncio.sleep(0.001)
        now = time.process_time()
        longest, last = max(longest, now - last), now
    await work
    return last - started, longest


def large_content(*_):
    gc.freeze()
    for name, job in JOBS.items():
        runs = {
            shape: [asyncio.run(measured(job, page_of(shape, size * MEGABYTE))) for size in (1, 3)]
            for shape in PAGES
        }
        seconds = [large[0] for _, large in runs.values()]
        growth = sum(seconds) / sum(small[0] for small, _ in runs.values())
        held, shape = max((large[1], shape) for shape, (_, large) in runs.items())
        yield (
            f"3 MB page, {name}",
            f"{min(seconds):.2f}–{max(seconds):.2f} s, {growth:.1f}× that of 1 MB; loop held {held * 1000:.0f} ms ({shape})",
            "4.5×, 50 ms",
            growth <= 4.5 and held <= 0.05,
        )
