"""The whole product, as installed."""

import json
import os
import subprocess
import sys
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia import Document, Failure, InputError
from dolencia_core.text import fold
from linker import linking
from linker.linking import Linker

GOUT, ASTHMA, PNEUMONIA, DIABETES_2, HEART_FAILURE = "90560007", "195967001", "233604007", "44054006", "84114007"
HYPERTENSION, COPD, DYSLIPIDEMIA, FIBRILLATION, CIRRHOSIS = "38341003", "13645005", "370992007", "49436004", "19943007"
URINARY_INFECTION, LIVER_METASTASES, LUNG_METASTASES = "68566005", "94381002", "94391008"

NOTE = (
    "Varón de 58 años con antecedentes personales de diabetes mellitus tipo 2 e insuficiencia cardíaca, en seguimiento "
    "por su médico. Hace dos años fue diagnosticado de cirrosis hepática. Acude a urgencias y, tras la radiografía, se "
    "diagnostica una neumonía que se trata con amoxicilina."
)
NOTE_CODES = [DIABETES_2, HEART_FAILURE, CIRRHOSIS, PNEUMONIA]
NOTES = [NOTE, NOTE.upper(), "Paciente con EPOC e IRC.", "", "Ingresa por metástasis hepáticas y pulmonares."]


@pytest.fixture
def codes(annotator):
    return lambda text: [code for mention in annotator.annotate(text).mentions for code in mention.codes]


@pytest.fixture
def codes_at_last(annotator):
    """The codes of a given mention, where it last occurs in the note."""

    def link(mention, text):
        start = text.rindex(mention)
        return annotator.annotate(text, mentions=[(start, start + len(mention))]).mentions[0].codes

    return link


def forgetful(annotator, threads):
    return replace(annotator, linker=Linker(annotator.release, annotator.release.ranker()), threads=threads)


def test_a_note_is_coded(annotator):
    text = "Varón de 58 años con diabetes mellitus tipo 2 e insuficiencia cardíaca."
    result = annotator.annotate(text, id="n1")
    assert (result.id, result.text) == ("n1", text)
    assert [(m.start, m.end, m.text, m.codes) for m in result.mentions] == [
        (21, 45, "diabetes mellitus tipo 2", (DIABETES_2,)),
        (48, 70, "insuficiencia cardíaca", (HEART_FAILURE,)),
    ]
    assert all(0.5 <= m.confidence <= 1 and m.candidates[0].concept == m.concepts[0] for m in result.mentions)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(NOTE, id="clean"),
        pytest.param(NOTE.upper(), id="capitals"),
        pytest.param(fold(NOTE), id="unaccented"),
        pytest.param(NOTE.replace("í", "ì").replace("á", "à"), id="grave accents"),
        pytest.param(NOTE.replace(". ", "."), id="glued"),
        pytest.param(textwrap.fill(NOTE, 72), id="wrapped"),
        pytest.param(textwrap.fill(NOTE, 60).replace("\n", "\r\n"), id="wrapped with CRLF"),
        pytest.param(NOTE.replace(" ", "\xa0"), id="no-break spaces"),
        pytest.param(f"\ufeff{NOTE}", id="BOM"),
        pytest.param(f"({NOTE})", id="opening bracket"),
    ],
)
def test_a_note_gives_the_same_codes_however_it_is_written(codes, text):
    assert codes(text) == NOTE_CODES


def test_combining_accents_change_nothing(annotator):
    text = f"{NOTE} Cáncer de mama y cálculo renal."

    def answers(form):
        mentions = annotator.annotate(unicodedata.normalize(form, text)).mentions
        return [(unicodedata.normalize("NFC", m.text), m.codes, m.confidence, m.candidates) for m in mentions]

    assert answers("NFD") == answers("NFC") != []


def test_accents_do_not_count_but_the_tilde_does(annotator):
    terms = ["infección de vías urinarias", "infeccion de vias urinarias", "infeccio\u0301n de vi\u0301as urinarias"]
    assert [link.codes for link in annotator.link(terms)] == [(URINARY_INFECTION,)] * 3
    grave, acute, anus, year = annotator.link(["lesiòn renal", "lesión renal", "cáncer de ano", "cáncer de año"])
    assert grave.candidates == acute.candidates != ()
    assert year.confidence < anus.confidence


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\r", "\t", "\xa0"])
def test_white_space_glues_no_words(codes, gap):
    assert codes(f"Paciente diagnosticado de{gap}neumonía{gap}hace un mes.") == [PNEUMONIA]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_line_break_ends_a_list_item(codes, end):
    assert codes(end.join(["Diagnósticos:", "Neumonía", "Cirrosis hepática", "Asma"])) == [PNEUMONIA, CIRRHOSIS, ASTHMA]


def test_a_mention_crosses_a_soft_wrap(annotator):
    text = "Varón de 58 años que ingresa en la planta por un cuadro de insuficiencia\ncardíaca y recibe furosemida."
    [mention] = annotator.annotate(text).mentions
    assert (mention.text, mention.codes) == ("insuficiencia\ncardíaca", (HEART_FAILURE,))


def test_glued_sentences(codes):
    assert GOUT in codes("Acude a consulta sin fiebre.Gota en tratamiento con alopurinol.")


def test_a_telegraphic_history(codes):
    assert codes("AP: HTA, DM2, DLP, FA, EPOC") == [HYPERTENSION, DIABETES_2, DYSLIPIDEMIA, FIBRILLATION, COPD]


def test_a_lab_result_is_no_disease(codes):
    assert codes("FA 95, GGT 40") == []


def test_offsets_count_code_points_from_zero(annotator):
    text = "Neumoni\u0301a en 2019 👨‍👩‍👧. Hoy 😷 ingresa por insuficiencia cardíaca"
    first, last = annotator.annotate(text).mentions
    assert (first.start, first.end, first.codes) == (0, 9, (PNEUMONIA,))
    assert (last.start, last.end) == (text.index("insuficiencia"), len(text))


FRAGMENTS = [
    "neumonía",
    "Tiene asma",
    " con EPOC",
    " y ",
    "ca\u0301ncer",
    "\r\n",
    *" .,()\n\t\xa0\0\ud83d\u200b\u0301😷",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_mentions_slice_back_in_any_text(annotator, text):
    mentions = annotator.annotate(text).mentions
    assert all(text[m.start : m.end] == m.text == m.text.strip() != "" for m in mentions)
    assert all(one.end <= following.start for one, following in pairwise(mentions))


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=5).map("".join))
def test_any_term_gets_an_answer(annotator, term):
    [link] = annotator.link([term], min_confidence=0)
    assert link.text == term
    assert link.codes == tuple(candidate.concept.code for candidate in link.candidates[: len(link.codes)])


@pytest.mark.parametrize("odd", ["\0", "\ud83d", "\udc00\ud83d"], ids=ascii)
def test_a_broken_character_hides_nothing(codes, odd):
    assert codes(f"Nota {odd}. Paciente diagnosticado de neumonía.") == [PNEUMONIA]


@pytest.mark.parametrize("text", ["", " \r\n\t\xa0", "\ufeff", "(", "..."], ids=ascii)
def test_a_blank_note_has_no_mentions(annotator, text):
    assert annotator.annotate(text).mentions == ()


def test_a_disease_at_the_end_of_a_long_note_with_no_punctuation(annotator):
    text = "el paciente acude a la consulta acompañado por su hija " * 150 + "y es diagnosticado de neumonía"
    [mention] = annotator.annotate(text).mentions
    assert (mention.end, mention.codes) == (len(text), (PNEUMONIA,))


@pytest.mark.parametrize("term", ["paracetamol", "gorrión común", "Valladolid", "xqzvw", "???", ""])
def test_an_unknown_term_gets_no_code(annotator, term):
    assert annotator.link([term])[0].codes == ()


def test_an_abbreviation_is_linked_bare_or_defined(codes):
    assert codes("Paciente con EPOC.") == [COPD]
    defined = codes("Paciente con enfermedad pulmonar obstructiva crónica (EPOC). La EPOC está estable.")
    assert set(defined) == {COPD}
    assert len(defined) >= 2


@pytest.mark.parametrize(
    ("mention", "text", "meaning"),
    [
        ("IRC", "IRC en hemodiálisis.", "insuficiencia renal crónica"),
        ("IRC", "EPOC e IRC con oxígeno domiciliario.", "insuficiencia respiratoria crónica"),
        ("EP", "EP con temblor; toma levodopa.", "enfermedad de Parkinson"),
        ("EP", "Disnea y dímero D alto: EP.", "embolia pulmonar"),
        ("IR", "IR con hipoxemia en la gasometría.", "insuficiencia respiratoria"),
        ("FA", "FA anticoagulada.", "fibrilación auricular"),
        ("DM", "Tiene dermatomiositis (DM). La DM mejora.", "dermatomiositis"),
        ("ca. de próstata", "Tuvo ca. de próstata.", "cáncer de próstata"),
        ("fx de fémur", "Tuvo fx de fémur.", "fractura de fémur"),
        ("sd. nefrótico", "Tuvo sd. nefrótico.", "síndrome nefrótico"),
    ],
)
def test_an_abbreviation_gets_the_code_of_what_it_means_there(annotator, codes_at_last, mention, text, meaning):
    assert codes_at_last(mention, text) == annotator.link([meaning])[0].codes != ()


def test_a_composite_gets_several_codes(annotator):
    assert annotator.link(["metástasis hepáticas y pulmonares"])[0].codes == (LIVER_METASTASES, LUNG_METASTASES)


@pytest.mark.parametrize(
    "pair",
    [
        ("hipertiroidismo", "hipotiroidismo"),
        ("diabetes tipo 1", "diabetes tipo 2"),
        ("pancreatitis aguda", "pancreatitis crónica"),
        ("hepatitis B", "hepatitis C"),
    ],
)
def test_opposites_get_different_codes(annotator, pair):
    one, other = annotator.link(pair)
    assert () != one.codes != other.codes != ()


def test_abstention_keeps_the_candidates(annotator):
    [link] = annotator.link(["neumonía rara"], top_k=3, min_confidence=1)
    assert (link.codes, len(link.candidates)) == ((), 3)


def test_the_rules_ranker_has_no_confidence(annotator):
    rules = replace(annotator, linker=Linker(annotator.release, annotator.release.ranker("rules")))
    assert [(link.codes, link.confidence) for link in rules.link(["asma", "???"])] == [((ASTHMA,), None), ((), None)]


def test_given_mentions_skip_the_tagger_and_keep_their_order(annotator):
    assert annotator.annotate(NOTE, mentions=[]).mentions == ()
    mentions = annotator.annotate("gota, asma", mentions=[(6, 10), (0, 4)]).mentions
    assert [m.codes for m in mentions] == [(ASTHMA,), (GOUT,)]


def test_the_taggers_doubt_lowers_the_confidence(annotator):
    text = "Paciente diagnosticado de neumonía."
    [span], [mention], [link] = (
        annotator.tagger.tag(text),
        annotator.annotate(text).mentions,
        annotator.link(["neumonía"]),
    )
    assert mention.confidence == pytest.approx(link.confidence * span.probability)


@pytest.mark.parametrize("options", [{"top_k": -1}, {"top_k": 51}, {"min_confidence": 50}, {"mentions": [(0, 9)]}])
def test_a_bad_argument_is_refused(annotator, options):
    with pytest.raises(InputError):
        annotator.annotate("gota", **options)


def test_search(annotator):
    found = annotator.search("neumonia", 4)
    assert found[0].concept == annotator.concept(PNEUMONIA)
    assert len({candidate.concept.code for candidate in found}) == 4
    assert [(c.concept.code, c.found_by) for c in annotator.search(f" {GOUT} ")] == [(GOUT, ("code",))]
    assert annotator.search("¿?") == []
    with pytest.raises(InputError, match="limit must be"):
        annotator.search("gota", -1)


def test_one_bad_document_keeps_its_place(annotator):
    documents = [Document("a", NOTE), Document("b", None), Failure("c", "unreadable"), Document("d", NOTE)]
    results = list(annotator.annotate_many(documents))
    assert [(r.id, isinstance(r, Failure)) for r in results] == [("a", False), ("b", True), ("c", True), ("d", False)]
    assert results[0].mentions == results[3].mentions != ()
    assert list(annotator.annotate_many([])) == []


def test_an_endless_input_is_streamed(annotator):
    numbers = count()
    results = replace(annotator, threads=2).annotate_many(Document(str(number), "") for number in numbers)
    assert [result.id for result in islice(results, 3)] == ["0", "1", "2"]
    results.close()
    assert next(numbers) < 500


@pytest.mark.parametrize("threads", [1, 3])
def test_a_note_gets_the_same_result_alone_and_in_any_batch(annotator, threads):
    alone = {text: forgetful(annotator, 1).annotate(text).mentions for text in NOTES}
    texts = NOTES[::-1] * 8
    results = forgetful(annotator, threads).annotate_many(Document("n", text) for text in texts)
    assert [result.mentions for result in results] == [alone[text] for text in texts]


def test_sixteen_threads_are_answered_as_one_is(annotator):
    expected = [annotator.annotate(text) for text in NOTES]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(forgetful(annotator, 2).annotate, NOTES * 7)) == expected * 7


@pytest.mark.parametrize("seed", ["1", "2"])
def test_a_restart_with_another_hash_seed_gives_the_same(annotator, seed):
    script = (
        "import json, sys; from dolencia import Annotator; annotator = Annotator.load();"
        "print(json.dumps([annotator.annotate(text).to_dict() for text in json.load(sys.stdin)]))"
    )
    environment = os.environ | {"PYTHONHASHSEED": seed}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=json.dumps(NOTES), env=environment, text=True
    )
    assert json.loads(printed) == [annotator.annotate(text).to_dict() for text in NOTES]


def test_the_caches_are_bounded_and_change_no_answer(annotator, monkeypatch):
    monkeypatch.setattr(linking, "_CACHED_TERMS", 5)
    small, terms = forgetful(annotator, 1), [f"gota de {years} años" for years in range(20)]
    assert small.link(terms) == small.link(terms) == annotator.link(terms)
    assert len(small.linker._cache) == 5

    pieces = annotator.tagger.reader.speller.pieces
    most = pieces.cache_info().maxsize
    for number in range(most + 10):
        pieces(str(number))
    assert pieces.cache_info().currsize == most
