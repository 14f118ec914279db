"""Runs of any size: many processes, flat memory, and an output that a killed run can take up again."""
