"""What belongs to one plugin stands in its folder."""

import re

from tests.support import ROOT

PLUGINS = re.compile(
    r"\b(acf|divi\b|elementor|et_pb|pll/|pods|polylang|tribe|wc/|woocommerce|wordfence|yoast)", re.I
)
THEIR_PLACES = ("gateway/integrations/", "gateway/demo/", "gateway/locale/", "gateway/store/migrations/")


def test_no_other_file_names_a_plugin():
    files = [
        path for top in ("gateway", "guides") for path in (ROOT / top).rglob("*.*") if path.suffix != ".pyc"
    ]
    named = {str(path.relative_to(ROOT)) for path in files if PLUGINS.search(path.read_text())}
    assert named and not [name for name in named if not name.startswith(THEIR_PLACES)]


def test_the_change_engine_names_no_field():
    names = re.compile(r"""["'](content|excerpt|slug|status|date|parent|author|terms\.|meta\.|field\.)["']""")
    assert not [path.name for path in ROOT.glob("gateway/changes/*.py") if names.search(path.read_text())]
