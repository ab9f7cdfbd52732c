"""One folder for each plugin, theme or page builder that the gateway knows. They import only gateway.sdk."""
