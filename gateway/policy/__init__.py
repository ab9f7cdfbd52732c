"""Who may do what. Nothing here does I/O."""
