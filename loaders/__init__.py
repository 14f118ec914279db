"""Terminologies, corpora and notes in; records out."""
