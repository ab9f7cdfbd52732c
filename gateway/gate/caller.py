"""Who makes a call."""

from gateway.access.grants import Grant
from gateway.policy.decision import Effect, Operation, decide
from gateway.policy.rules import Policy
from gateway.wordpress.client import SiteClient
from gateway.wordpress.rest import RestClient


class Caller:
    __slots__ = ("client", "grant", "policy", "session", "site")

    def __init__(self, grant: Grant, client: SiteClient, policy: Policy, session: str) -> None:
        self.grant = grant
        self.site = client.site
        self.client = client
        self.policy = policy
        self.session = session

    @property
    def visit(self) -> RestClient:
        """The site's REST API as this user, within the call's deadline."""
        return self.client.rest

    def require(self, is_read: bool, *names: str) -> None:
        decide(self.policy, Operation(names, Effect.READ if is_read else Effect.PUBLIC))
