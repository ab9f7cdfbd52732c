"""Tables, queries, migrations and keys. Queries are plain functions of a connection."""
