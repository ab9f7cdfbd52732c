"""Errors that are safe to show: to a client (GatewayError) or to the operator (SetupError)."""

from typing import Any

from gateway.common.messages import Message, marked, reworded
from gateway.common.translation import _

# The arguments that many tools and types share.
_LABELS = {
    "change": _("Change"),
    "content": _("Text"),
    "date": _("Date"),
    "parent": _("Parent"),
    "status": _("Status"),
    "title": _("Title"),
}


class SetupError(Exception):
    """The operator has to change something before the command can work."""


class GatewayError(Exception):
    code = "lit_internal_error"
    is_passing = False  # Whether the same request may well succeed later.
    retry_after: float | None = None  # The seconds that a site has asked for. 0 if it named none.

    def __init__(self, message: str, hint: str, fields: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.fields = fields

    def payload(self) -> dict[str, Any]:
        payload: dict[str, Any] = {"code": self.code, "message": self.message, "hint": self.hint}
        if self.fields:
            payload["fields"] = self.fields
        return payload


class Forbidden(GatewayError):
    code = "lit_forbidden"


class ValidationFailed(GatewayError):
    code = "lit_validation_failed"


class NotFound(GatewayError):
    code = "lit_not_found"


class Conflict(GatewayError):
    code = "lit_conflict"


class Busy(Conflict):
    """Something else is at work on the same thing. Nothing was written, and a later try can succeed."""

    is_passing = True


class RateLimited(GatewayError):
    code = "lit_rate_limited"


def invalid(field: str, problem: str, hint: str = "Correct the input and call again.") -> ValidationFailed:
    """People read the problem after the field's label, or alone where the field is only an argument's name."""
    label = field if isinstance(field, Message) else marked(_LABELS.get(field, ""))
    for_people = Message("{label}: {problem}", label=label, problem=problem) if label else problem
    message = reworded(f"{field}: {problem}", for_people)
    return ValidationFailed(message, hint, {str(field): problem})
