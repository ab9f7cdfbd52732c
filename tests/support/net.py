"""Ports, waiting and certificates."""

import asyncio
import datetime
import inspect
import ipaddress
import itertools
import os
import random
import socket
import ssl
import time
from pathlib import Path
from typing import NamedTuple

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

# Below the range of outgoing connections, which could otherwise take a port before its server does.
# Parallel workers have no port in common, and separate runs seldom pick the same one.
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_own = range(20000 + _worker, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
_ports = itertools.cycle(random.sample(_own, len(_own)))


def free_port():
    while True:
        port = next(_ports)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def until(check, seconds=20, pause=0.05):
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, "it did not happen in time"
        await asyncio.sleep(pause)


async def raw_request(port, head, body=b""):
    """Sends bytes that a client library would tidy up. Returns the status and the whole reply."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(head.encode("latin-1") + b"\r\nConnection: close\r\n\r\n" + body)
    reply = await asyncio.wait_for(reader.read(), 30)
    writer.close()
    return int(reply.split()[1]), reply


def certificate(folder):
    """A self-signed certificate for 127.0.0.1: its file, its key's file and a server context."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost")]
    built = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    cert, private, pem = folder / "cert.pem", folder / "key.pem", serialization.Encoding.PEM
    cert.write_bytes(built.public_bytes(pem))
    private.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, private)
    return cert, private, context


class Authority(NamedTuple):
    root: Path
    cert: Path
    key: Path


def private_authority(folder):
    """An authority's certificate, and one that it issued for localhost and 127.0.0.1."""
    made = Authority(folder / "root.pem", folder / "issued.pem", folder / "issued.key")
    authority = trustme.CA()
    issued = authority.issue_cert("localhost", "127.0.0.1")
    authority.cert_pem.write_to_path(made.root)
    issued.cert_chain_pems[0].write_to_path(made.cert)
    issued.private_key_pem.write_to_path(made.key)
    return made
