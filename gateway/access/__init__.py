"""Who may use which site: grants, roles and the life of a password."""
