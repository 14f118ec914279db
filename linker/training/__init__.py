"""Training the encoder (with the ``train`` extra) and fitting the rankers."""
