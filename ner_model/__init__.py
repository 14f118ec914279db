"""Segmenting, tagging, assertion, and the tagger's training."""
