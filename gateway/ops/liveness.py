"""The container's health check: asks /healthz wherever the config says the gateway listens."""

import http.client
import os
import ssl
import sys
from pathlib import Path

from gateway.common.errors import SetupError
from gateway.common.jsonio import as_dict
from gateway.config import loading, values
from gateway.config.document import Document, Unreadable


def is_alive(config_path: Path) -> bool:
    host, port, uses_tls = _listener(config_path)
    if uses_tls:
        # The certificate is not verified, because it is for the public name.
        unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
        connection: http.client.HTTPConnection = http.client.HTTPSConnection(
            host, port, timeout=4, context=unverified
        )
    else:
        connection = http.client.HTTPConnection(host, port, timeout=4)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except OSError:
        return False


def _listener(config_path: Path) -> tuple[str, int, bool]:
    # Only the listener's keys are read, because a gateway that has rejected a bad edit is still healthy.
    try:
        written = as_dict(Document.parse(loading.read_source(config_path)).value)
        listen = loading.listen_in(written)
    except (SetupError, Unreadable, ValueError):
        return values.DEFAULT_LISTEN.host, values.DEFAULT_LISTEN.port, False
    return listen.local_host, listen.port, bool(written.get("tls"))


if __name__ == "__main__":
    sys.exit(0 if is_alive(Path(os.environ["LIT_GATEWAY_CONFIG"])) else 1)
