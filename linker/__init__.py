"""Encoder, stores, candidates, rankers, release building, and the annotator that joins them."""
