"""Every write as a change: plans, diffs, the applier, history and undo."""
