"""keys rotate, keys retire"""

import typer

from gateway.app import Gateway
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption
from gateway.cli.output import say
from gateway.cli.running import with_gateway
from gateway.common import wording
from gateway.config import loading
from gateway.store import keys

app = typer.Typer(help="The keys that seal passwords and sign tokens.", no_args_is_help=True)


@app.command()
def rotate(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Add a new key and reseal the stored passwords with it. Nobody is signed out."""
    loaded = loading.load(config)
    path = keys.path_of(loaded)
    existed = path.exists()

    async def run(gateway: Gateway) -> str:
        if not existed:
            return f"Created {path}."
        count = await gateway.store.write(keys.rotate, gateway.store.keyring)
        await _warn_of_damage(gateway)
        return f"Added a key to {path} and resealed {wording.count(count, 'password')}."

    say(with_gateway(loaded, run, create_keys=True))


@app.command()
def retire(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Drop all keys but the newest. Clients refresh their tokens; those from `token` end."""

    async def run(gateway: Gateway) -> None:
        await gateway.store.write(keys.reseal, gateway.store.keyring)
        gateway.store.keyring.drop_old_keys()
        await _warn_of_damage(gateway)

    with_gateway(loading.load(config), run)
    say("Only the newest key is left.")


async def _warn_of_damage(gateway: Gateway) -> None:
    for each in await gateway.store.read(keys.damaged):
        advice = f'Delete "{each.name}" in WordPress, and connect again.'
        say(
            f"The password of {each.login} on {each.site_id} is damaged and was set aside. {advice}",
            error=True,
        )
