"""An agency's members, and the accounts that they act under."""
