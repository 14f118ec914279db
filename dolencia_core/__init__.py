"""Records, errors, text normalisation, the model runtime, scoring and output formats."""
