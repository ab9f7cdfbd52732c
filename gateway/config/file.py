"""The config file, opened for one edit."""

import os
from pathlib import Path

from gateway.common.errors import SetupError
from gateway.common.files import write_atomically
from gateway.config import loading
from gateway.config.models import Config


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.source = loading.read_source(path)
        self.config = self.parse(self.source)

    def parse(self, source: str) -> Config:
        return loading.parse(source, self.path)

    def preview(self, source: str, site_id: str) -> Config:
        """Refuses an edit that breaks the file, or that reaches other sites through a YAML alias."""
        try:
            changed = self.parse(source)
        except loading.ConfigError as error:
            raise SetupError(
                f"Nothing was changed, as the config would not be valid afterwards:\n{error}"
            ) from None
        for name in (self.config.sites.keys() | changed.sites.keys()) - {site_id}:
            if self.config.sites.get(name) != changed.sites.get(name):
                raise SetupError(f"Nothing was changed, as {name} takes its settings from {site_id}.")
        return changed

    def require_writable(self) -> None:
        if not os.access(self.path.resolve().parent, os.W_OK):
            raise SetupError(f"Nothing was changed, as the folder of {self.path} is not writable.")

    def save(self, source: str) -> Config:
        config = self.parse(source)
        if loading.read_source(self.path) != self.source:
            raise SetupError(
                f"{self.path} was edited meanwhile, and is left as it is. Run the command again."
            )
        try:
            write_atomically(self.path, source.encode())
        except OSError as error:
            raise SetupError(f"{self.path} cannot be written: {error.strerror}") from None
        self.source, self.config = source, config
        return config
