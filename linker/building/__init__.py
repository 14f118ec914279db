"""Building, comparing and replacing releases."""
