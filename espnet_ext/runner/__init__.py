"""Running a plan's stale steps: their records, their jobs, and the launchers."""
