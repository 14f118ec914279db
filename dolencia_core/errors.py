"""Errors that users can act on. A message names the cause and the fix, and never quotes a note."""


class DolenciaError(Exception):
    """The base of every error that Dolencia raises on purpose."""


class InputError(DolenciaError):
    """A file, a document or an argument cannot be used as it is."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class ModelError(DolenciaError):
    """A model cannot be had, or does not fit the release."""


class ReleaseError(DolenciaError):
    """A release is missing or damaged, or may not be changed in the way asked."""


class StoreUnavailableError(DolenciaError):
    """The store cannot answer now. The same call may work later."""
