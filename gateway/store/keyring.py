"""The key file: a JSON Web Key Set, oldest key first. Each key yields one subkey per purpose."""

import hmac
import secrets
from pathlib import Path

import orjson
from jwcrypto import jwe, jwk
from jwcrypto.common import JWException, base64url_decode, base64url_encode

from gateway.common.errors import SetupError
from gateway.common.files import stamp, write_atomically

KEY_PREFIX = "lit-"
_ALGORITHMS = ["dir", "A256GCM"]


class Unsealable(Exception):
    """Tampered with, meant for another place, or sealed with a key that is not in the file."""


class Keyring:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = stamp(path)
        self._keys = _read(path)

    @classmethod
    def create(cls, path: Path) -> "Keyring":
        _write(path, _new_key())
        return cls(path)

    @property
    def ids(self) -> list[str]:
        """Oldest first. Follows the file, since `keys rotate` runs beside the server."""
        if (current := stamp(self.path)) not in (self._stamp, None):
            self._keys, self._stamp = _read(self.path), current
        return list(self._keys)

    @property
    def newest(self) -> str:
        return self.ids[-1]

    def subkey(self, key_id: str, purpose: str) -> bytes | None:
        if key_id not in self._keys and key_id not in self.ids:
            return None
        return hmac.digest(self._keys[key_id], purpose.encode(), "sha256")

    def newest_subkey(self, purpose: str) -> tuple[str, bytes]:
        key_id = self.newest
        return key_id, hmac.digest(self._keys[key_id], purpose.encode(), "sha256")

    def add_key(self) -> None:
        _write(self.path, _read(self.path) | _new_key())

    def drop_old_keys(self) -> None:
        newest = self.newest
        _write(self.path, {newest: self._keys[newest]})

    def seal(self, secret: str, place: str) -> str:
        """The key depends on `place`, so a sealed value that is moved elsewhere does not open."""
        key_id, key = self.newest_subkey(f"seal {place}")
        header = orjson.dumps({"alg": "dir", "enc": "A256GCM", "kid": key_id}).decode()
        token = jwe.JWE(secret.encode(), protected=header, algs=_ALGORITHMS)
        token.add_recipient(_as_jwk(key))
        return token.serialize(compact=True)

    def unseal(self, sealed: str, place: str) -> str:
        key = self.subkey(key_id_of(sealed), f"seal {place}")
        if key is None:
            raise Unsealable
        token = jwe.JWE(algs=_ALGORITHMS)
        try:
            token.deserialize(sealed, _as_jwk(key))
        except (JWException, ValueError):
            raise Unsealable from None
        return token.payload.decode()


def key_id_of(compact: str) -> str:
    try:
        return str(orjson.loads(base64url_decode(compact.partition(".")[0]))["kid"])
    except (ValueError, KeyError, TypeError):
        return ""


def _as_jwk(key: bytes) -> jwk.JWK:
    return jwk.JWK(kty="oct", k=base64url_encode(key))


def _new_key() -> dict[str, bytes]:
    return {KEY_PREFIX + secrets.token_hex(6): secrets.token_bytes(32)}


def _read(path: Path) -> dict[str, bytes]:
    try:
        entries = [jwk.JWK(**entry) for entry in orjson.loads(path.read_bytes())["keys"]]
        keys = {entry["kid"]: base64url_decode(entry["k"]) for entry in entries}
        if not keys or not all(name.startswith(KEY_PREFIX) and len(key) >= 32 for name, key in keys.items()):
            raise ValueError
    except OSError as error:
        raise SetupError(f"The key file {path} cannot be read: {error.strerror}") from None
    except (JWException, ValueError, KeyError, TypeError, AttributeError):
        raise SetupError(f"{path} is not a lit-gateway key file. Restore it from a backup.") from None
    return keys


def _write(path: Path, keys: dict[str, bytes]) -> None:
    entries = [{**_as_jwk(key).export(as_dict=True), "kid": name} for name, key in keys.items()]
    try:
        write_atomically(path, orjson.dumps({"keys": entries}, option=orjson.OPT_INDENT_2))
    except OSError as error:
        raise SetupError(f"The key file {path} cannot be written: {error.strerror}") from None
