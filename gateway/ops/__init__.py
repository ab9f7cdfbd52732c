"""The work behind the operator's commands and the console: the doctor, health checks and the audit trail."""
