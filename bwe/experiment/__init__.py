"""The two studies: their settings, conditions, stages, tuning, work directory and result rows."""
