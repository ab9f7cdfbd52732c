"""Errors that are safe to show: to a client (GatewayError) or to the operator (SetupError)."""

from typing import Any


class SetupError(Exception):
    """The operator has to change something before the command can work."""


class GatewayError(Exception):
    code = "lit_internal_error"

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


class RateLimited(GatewayError):
    code = "lit_rate_limited"


def invalid(field: str, problem: str, hint: str = "Correct the input and call again.") -> ValidationFailed:
    return ValidationFailed(f"{field}: {problem}", hint, {field: problem})
