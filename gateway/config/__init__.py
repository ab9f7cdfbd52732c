"""The YAML file: models, loading and watching."""
