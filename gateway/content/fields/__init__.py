"""The field groups of a post. A new one is a file here and a line in this list."""

from gateway.content.fields.calendar import Calendar
from gateway.content.fields.custom import CustomFields
from gateway.content.fields.group import FieldGroup

GROUPS: list[type[FieldGroup]] = [
    CustomFields,
    Calendar,
]
