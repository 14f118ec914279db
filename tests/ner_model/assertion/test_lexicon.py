import pytest

from ner_model.assertion.lexicon import DATA, Lexicon, Mark, expand
from ner_model.assertion.words import Words


def test_groups_expand_and_nest():
    assert expand("(|no) sospech(a|o(|so))") == [
        *("sospecha", "sospecho", "sospechoso"),
        *("no sospecha", "no sospecho", "no sospechoso"),
    ]


def test_the_longest_phrase_wins_and_has_all_its_roles(tmp_path):
    path = tmp_path / "cues.toml"
    path.write_text('words.verb = "descart(a|o)"\nroles = {a = ["no", "no se <verb>"], b = ["no se descarta"]}')
    words = ["no", "se", "descarta", "y", "no", "se"]
    assert list(Lexicon.read(path).find(words, 0, 6)) == [Mark(0, 3, {"a", "b"}), Mark(4, 5, {"a"})]


@pytest.mark.parametrize("name", ["cues.toml", "sections.toml"])
def test_every_shipped_phrase_is_spelt_as_notes_are_read(name):
    phrases = Lexicon.read(DATA / name).phrases
    assert [phrase for phrase in phrases if not phrase or " ".join(Words.of(phrase).plain) != phrase] == []
