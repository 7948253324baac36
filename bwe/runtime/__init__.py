"""Domain-independent infrastructure: options, logging, files, the step cache, jobs and compilation."""
