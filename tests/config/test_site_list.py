"""Lists of sites as people keep them."""

import pytest

from gateway.common.errors import SetupError
from gateway.config import site_list

TABLE = [
    ["Client sites, 2026", "", "", ""],
    [],
    ["Name", "URL", "Contact", "Tags"],
    ["Bäckerei; Söhne", "bakery.example", "kim@agency.example", "shop"],
    ["", "", "", ""],
    ["", "https://choir.example/wp-admin/"],
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n")])
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, separator, end, encoding):
    lines = (separator.join(f'"{cell}"' if separator in cell else cell for cell in row) for row in TABLE)
    (path := tmp_path / "sites.csv").write_bytes(end.join(lines).encode(encoding))
    assert [(row.place, row.cells) for row in site_list.read(path)] == [
        ("Line 4", {"name": "Bäckerei; Söhne", "url": "bakery.example", "tags": "shop"}),
        ("Line 6", {"url": "https://choir.example/wp-admin/"}),
    ]


@pytest.mark.parametrize(
    ("encoding", "line"), [("utf-16", 1), ("cp1252", 2), ("cp1250", 2), ("mac-roman", 2)]
)
def test_another_encoding_is_refused_and_not_guessed(tmp_path, encoding, line):
    (path := tmp_path / "sites.csv").write_text("url,name\nbakery.example,Bäckerei\n", encoding)
    with pytest.raises(SetupError, match=f'line {line}: not UTF-8. Save it as "CSV UTF-8"'):
        site_list.read(path)


def test_a_plain_list_may_have_a_title_and_comments_and_loses_no_line_silently():
    rows = site_list.parse("Our sites\n\nbakery.example;;\n# old.example\nchoir\nhttps://a.example  # new\n")
    assert [row.cells.get("url") or row.place for row in rows] == [
        "bakery.example",
        "Line 5",
        "https://a.example",
    ]


def test_an_open_quote_does_not_swallow_rows_silently():
    (row,) = site_list.parse('url,name\na.example,"A\nb.example,B\n')
    assert "quote is not closed" in row.problem


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nname,url\nA,a.example\n```\n",
        "~~~\nurl;name\na.example;A\n~~~\n",
        "| Name | URL |\n|:---|---:|\n| A | a.example |\n",
    ],
)
def test_markdown_around_a_table_is_no_row(text):
    assert site_list.parse(text) == [site_list.Row("Line 3", {"name": "A", "url": "a.example"})]


def test_a_fence_around_a_plain_list_is_no_row():
    assert site_list.parse("```text\na.example\n```\n") == [site_list.Row("Line 2", {"url": "a.example"})]


def test_two_columns_of_one_name_are_refused_and_not_guessed():
    with pytest.raises(SetupError, match="Line 1: there are two columns named url"):
        site_list.parse("URL,name,url\nlive.example,A,staging.example\n")
