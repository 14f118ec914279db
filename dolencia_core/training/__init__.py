"""What the tagger's and the encoder's training share. It needs the ``train`` extra."""
