"""Seeded Markdown with everything that CommonMark has, and some that it has not."""

_WORDS = [
    "rye",
    "Grüße",
    "5 < 6",
    "a & b",
    '"so"',
    "it's",
    "[sic]",
    "-->",
    "😀",
    "&copy;",
    "\\*",
    "<name>",
    "</p>",
    "2 > 1",
]
_INLINE = [
    "*{}*",
    "**{}**",
    "~~{}~~",
    "`{}`",
    "[{}](https://a.example/?a=1&b=2)",
    '[{}](/x "T")',
    "{}<br>",
    "<sub>{}</sub>",
]
_INLINE += [
    "<b>{}",
    "{} <https://a.example>",
    "![{}](/a.png)",
    "[{} <https://b.example>](/y)",
    "{}",
    "{}",
    "{}",
]


def document(dice, depth=0):
    return "\n\n".join(_block(dice, depth) for _ in range(dice.randint(1, 3 if depth else 8)))


def _line(dice):
    return "So " + " ".join(
        dice.choice(_INLINE).format(dice.choice(_WORDS)) for _ in range(dice.randint(1, 4))
    )


def _block(dice, depth):
    match dice.randrange(11 if depth < 2 else 9):
        case 0:
            return f"{'#' * dice.randint(1, 6)} {_line(dice)}"
        case 1:
            return dice.choice(["---", "#", ">", '[gallery ids="1,2"]', "<div>\n<p>Raw</p>\n</div>"])
        case 2:
            return f"```php\n{_line(dice)}\n\n  https://a.example/x\n<!-- /wp:code -->[gallery]\n```"
        case 3:
            rows = [
                f"| {_line(dice)} | {dice.choice(['', _line(dice)])} |" for _ in range(dice.randint(1, 3))
            ]
            return "\n".join([rows[0], dice.choice(["|---|---|", "|:-:|--:|", "|:--|---|"]), *rows[1:]])
        case 4:
            return dice.choice(
                ['![A "b"](/a.png)', '[![A](/a.png "C & d")](/to)', "![](/a.png)\n![*B*](/b.png)"]
            )
        case 5 | 6:
            return _list(dice, 0)
        case 7 | 8:
            return dice.choice(["\n", "  \n"]).join(_line(dice) for _ in range(dice.randint(1, 3)))
    return "\n".join(f"> {line}" for line in document(dice, depth + 1).split("\n"))


def _list(dice, depth):
    mark, items = dice.choice(["-", "1."] + ([] if depth else ["7.", "0."])), []
    for _ in range(dice.randint(1, 3)):
        item = _line(dice) + dice.choice(["", "", f"\n\n{_line(dice)}", "\n\n```\na\nb\n```"])
        item += f"\n{_list(dice, depth + 1)}" if depth < 2 and dice.random() < 0.3 else ""
        items.append(f"{mark} " + item.replace("\n", "\n" + " " * (len(mark) + 1)))
    return "\n".join(items)
