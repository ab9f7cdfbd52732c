"""The face that integrations are written against."""

from gateway.gate.caller import Caller

__all__ = ["Caller"]
