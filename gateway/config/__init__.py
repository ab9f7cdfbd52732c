"""The YAML file: models, loading, editing and watching."""
