"""init"""

from pathlib import Path

from gateway.cli.options import DEFAULT_CONFIG, ConfigOption
from gateway.cli.output import say
from gateway.common.errors import SetupError


def init(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Write a commented starter config."""
    if config.exists():
        raise SetupError(f"{config} exists already, and was left as it is.")
    try:
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_bytes(Path(__file__).with_name("starter.yaml").read_bytes())
    except OSError as error:
        raise SetupError(f"{config}: {error.strerror}") from None
    say(f"Wrote {config}. Next: lit-gateway sites add https://your-site.example")
