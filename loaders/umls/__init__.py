"""The UMLS Metathesaurus, which widens SNOMED CT concepts with the names of other vocabularies and languages."""

from loaders.umls.source import read_umls

__all__ = ["read_umls"]
