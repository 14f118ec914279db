import gzip
import json

import pytest

from dolencia_core.errors import InputError
from loaders.synonyms import read_synonyms

VALUE_SET = json.dumps({"compose": {"include": [{"concept": [{"code": "1", "display": "Gout (disorder)"}]}, {}]}})
BABELON = (
    "subject_id\tsource_value\ttranslation_value\n"
    f"HP:1\tGout\tGota\nHP:1\t{'A definition. ' * 9}\t{'Una definición. ' * 9}\n"
)
DISEASE_ONTOLOGY = (
    "source_id\tpredicate\tsource_text\ttranslation_text\n"
    "DOID:1\trdfs:label\tgout\tgota\nDOID:1\toboInOwl:hasBroadSynonym\tarthritis\tartritis\n"
)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "content", "pairs"),
    [
        ("terms.tsv", "\ufeffcode\tterm\r\n1\tneumonía\r\n", [("1", "neumonía")]),
        ("m.sssom.tsv", "# licence\nsubject_id\tsubject_label\tobject_id\nMONDO:1\tgout\tSCTID:1\n", [("1", "gout")]),
        ("hp.babelon.tsv", BABELON, [("HP:1", "Gout"), ("HP:1", "Gota")]),
        ("doid.tsv", DISEASE_ONTOLOGY, [("DOID:1", "gout"), ("DOID:1", "gota")]),
        ("set.json", VALUE_SET, [("1", "Gout")]),
    ],
)
def test_each_layout(tmp_path, name, content, pairs, zipped):
    path = tmp_path / (name + ".gz" * zipped)
    path.write_bytes(gzip.compress(content.encode()) if zipped else content.encode())
    assert list(read_synonyms(path)) == pairs


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.tsv", b"id\tname\n", "no table of synonyms"),
        ("a.tsv", b"", "no table of synonyms"),
        ("a.tsv", "code\tterm\n1\tneumonía\n".encode("cp1252"), "not in UTF-8"),
        ("a.tsv.gz", gzip.compress(b"code\tterm\n1\tgota\n", mtime=0)[:-9], "damaged"),
        ("a.json", b"{", "damaged"),
        ("a.json", b"[]", "no ValueSet"),
        ("a.json", b"{}", "no ValueSet"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is {problem}"):
        list(read_synonyms(tmp_path / name))
