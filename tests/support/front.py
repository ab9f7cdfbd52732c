"""nginx and Caddy in front of a gateway, configured by the project's own examples."""

import contextlib
import os
import re

from tests.support import ROOT
from tests.support.services import daemon, program

EXAMPLES = ["nginx", "caddy", "compose"]
_NGINX = """daemon off; master_process off; pid %(folder)s/nginx.pid; error_log %(folder)s/front.log info;
events {}
http {
    access_log %(folder)s/front.log;
    %(temporary)s
    %(server)s
}"""


def written(example):
    if example == "compose":
        return (ROOT / "deploy/Caddyfile").read_text()
    return re.search(rf"```{example}\n(.*?)```", (ROOT / "docs/sidecar.md").read_text(), re.S)[1]


@contextlib.contextmanager
def front(example, folder, port, upstream_port, cert, key):
    """Serves https on a loopback port, for any host name. Yields the file that holds all its logs."""
    folder.mkdir()
    log, config = folder / "front.log", folder / "front.conf"
    text = _replace(written(example), r"(127\.0\.0\.1|gateway):8080", f"127.0.0.1:{upstream_port}")
    if example == "nginx":
        text = _replace(text, "listen 443", f"listen 127.0.0.1:{port}")
        text = _replace(_replace(text, r"\S+/cert\.pem", str(cert)), r"\S+/key\.pem", str(key))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        config.write_text(_NGINX % {"folder": folder, "temporary": temporary, "server": text})
        command = [program("nginx", "nginx-light"), "-e", str(log), "-c", str(config)]
    else:
        site = f"https://:{port} {{\nbind 127.0.0.1\ntls {cert} {key}"
        text = _replace(text, r"(bakery\.example|\{\$GATEWAY_HOST\}) \{", site)
        config.write_text(_replace(text, r"\A\{", "{\nadmin off\nauto_https off"))
        command = [program("caddy", "caddy"), "run", "--adapter", "caddyfile", "--config", str(config)]
    home = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with daemon(command, port, log, env=os.environ | home):
        yield log


def _replace(text, pattern, new):
    changed, count = re.subn(pattern, lambda _: new, text)
    assert count, f"the example no longer has {pattern}"
    return changed
