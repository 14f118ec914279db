"""SNOMED CT releases in RF2: International, with the Spanish edition and any national one on top."""

from loaders.rf2.source import read_rf2

__all__ = ["read_rf2"]
