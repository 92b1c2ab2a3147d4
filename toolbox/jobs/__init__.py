"""Whole pieces of work: evaluating folders, metering batches, checking against other tools."""
