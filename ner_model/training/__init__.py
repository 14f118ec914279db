"""Training the tagger. It needs the ``train`` extra."""
