"""The guide and the status."""

from dataclasses import asdict

from gateway.common.errors import GatewayError, NotFound
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.config.models import DEFAULT_ENDPOINT
from gateway.gate import level_texts
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, ToolGroup, integer
from gateway.tools import guides, sizes
from gateway.tools.content.describing import text_part
from gateway.wordpress import abilities, companion, facts
from gateway.wordpress.adapter import RpcError
from gateway.wordpress.failures import SiteError
from gateway.wordpress.timeouts import within

_STATUS_SECONDS = 15
_WITHOUT_ADAPTER = "The lit tools and public abilities work without it. Resources and prompts need it."


class Guide(Tool):
    name = "lit-guide"
    title = "Guide to this site"
    description = "How to work on this site. Call it first, without a topic."
    properties = {
        "topic": {"type": "string"},
        "offset": integer("", least=0),
    }
    is_read = True
    essential = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        _, components = await caller.client.site_facts()
        files = guides.topics(caller.site.config, components)
        topic, topics = arguments.get("topic") or "overview", sorted(files)
        if topic not in files:
            listed = f"Topics: {', '.join(topics)}."
            raise NotFound(f"There is no guide {printable(topic, 60)}. {listed}", f"Choose one. {listed}")
        return {
            "topic": topic,
            "topics": topics,
            **text_part("content", "".join(map(guides.read, files[topic])), arguments.get("offset", 0), None),
            "access": level_texts.summary(caller),
        }


class SiteStatus(Tool):
    name = "lit-site-status"
    title = "Site status"
    description = "Versions, plugins, the user's roles and access level. Use it when something fails."
    is_read = True
    essential = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        site, grant = caller.site, caller.grant
        survey, version = facts.Survey(), None
        problem = caller.client.offline
        if problem is None:
            try:
                async with within(_STATUS_SECONDS):
                    survey = await facts.survey(caller.client.rest)
                    version = await _companion_version(caller, survey)
                await _check_adapter(caller)
            except GatewayError as error:
                problem = error
        _refresh_if_changed(caller, problem)
        advice = problem and (problem.fix if isinstance(problem, SiteError) else problem.hint)
        is_missing = isinstance(problem, SiteError) and problem.cause == "adapter_missing"
        if (
            is_missing
            and site.config.endpoint == DEFAULT_ENDPOINT
            and abilities.NAMESPACE in survey.namespaces
        ):
            advice = _WITHOUT_ADAPTER
        return {
            "site": {"name": survey.name or site.name, "url": site.url},
            "wordpress": survey.version,
            "user": {"id": grant.record.user_id, "login": grant.record.login, "roles": grant.roles},
            "access": level_texts.summary(caller),
            "allowed_roles": list(site.config.allowed_roles),
            "components": [asdict(component) for component in survey.components],
            "plugins": survey.plugins and sizes.fitted(survey.plugins, sizes.ROOM - 4000, ("name", "plugin")),
            "companion": version and {"version": version},
            "adapter": {"available": problem is None, "hint": problem and f"{problem.message} {advice}"},
        }


async def _companion_version(caller: Caller, survey: facts.Survey) -> str | None:
    """Someone who has just switched it on or off should not have to wait for the cache."""
    client = caller.client
    is_listed = companion.NAMESPACE in survey.namespaces
    if is_listed != await companion.is_active(client):
        companion.forget(client)
    return await companion.version(client.rest) if is_listed else None


async def _check_adapter(caller: Caller) -> None:
    try:
        async with within(_STATUS_SECONDS):
            await caller.client.rpc("ping", {})
    except RpcError:
        return  # A hand-written server may not know ping, but it has answered.


def _refresh_if_changed(caller: Caller, problem: GatewayError | None) -> None:
    """Someone who has just installed the adapter should not have to wait for the cache."""
    catalog = caller.client.session.caches["catalog"]
    if catalog.value and catalog.value.problem and problem is None:
        catalog.expire()


def group() -> ToolGroup:
    return ToolGroup([Guide(), SiteStatus()])
