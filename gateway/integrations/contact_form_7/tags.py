"""A form's inputs, and the tags by which its mails name them. Nothing here does I/O."""

import html
import re

_NAME = r"[A-Za-z][\w:.-]*+"
_INPUT = re.compile(
    rf"\[(?!submit|count\b|quiz|acceptance|response|recaptcha|turnstile|group)\w++\*?\s++({_NAME})"
)
_MAIL_TAG = re.compile(rf"\[\s*+(?:_raw_|_format_)?({_NAME})[^\[\]]*+\]")
# An input without a value of its own, so that only the visitor decides what it holds.
_TYPED = re.compile(
    rf"""\[(?:email|text|file)\*?\s++({_NAME})(?:\s++(?!default:|readonly|placeholder)[^\s"'\[\]]++)*+"""
    r"""(?:\s++placeholder\s++"[^"\[\]]*+")?\s*+\](?![^\[]*+\[/)"""
)
_LABEL = re.compile(r"""<label\s++for=["'][\w:.-]++["']""")
_MAILBOX = re.compile(r"\[[^\[\]]++\]|[^\s@<>,;]++@[^\s@<>,;.]++(?:\.[^\s@<>,;.]++)++")


def inputs(form: str) -> set[str]:
    return set(_INPUT.findall(form))


def words(form: str) -> set[str]:
    """Every name that an input could have, since add-ons and plain HTML make inputs too."""
    return set(re.findall(_NAME, form))


def printed(form: str) -> list[str]:
    """The inputs' names, and the texts of buttons and choices. What follows a `|` stays on the server."""
    quoted = (each for tag in re.findall(r"\[[^\[\]]++\]", form) for each in re.findall(r'"([^"]*+)"', tag))
    return [*_INPUT.findall(form), *(each.partition("|")[0] for each in quoted)]


def named_in(mail: str) -> set[str]:
    return set(_MAIL_TAG.findall(mail))


def may_redirect(before: str, after: str, addresses: str) -> bool:
    """Whether this edit of a form can change what the tags in its mails' addresses and headers stand for."""
    for name in named_in(addresses):
        if _TYPED.findall(before).count(name) != _TYPED.findall(after).count(name):
            return True
        # A list to choose from, a hidden value or plain HTML can give it a value in too many ways to compare.
        if any(name in html.unescape(_LABEL.sub("", _TYPED.sub("", each))) for each in (before, after)):
            return True
    return False


def are_mailboxes(recipients: str) -> bool:
    boxes = re.sub(r'"[^"]*+"', "", recipients).split(",")
    return all(_MAILBOX.fullmatch(each.rpartition("<")[2].strip().removesuffix(">")) for each in boxes)
