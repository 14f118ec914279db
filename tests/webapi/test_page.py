"""The review page and the html format, in Chromium."""

import csv
import os
import re
import time

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from benchmarks.screenshot import chromium, find_chromium, serving
from dolencia import Annotator
from dolencia.cli import main
from dolencia_core.formats import html
from dolencia_core.records import Document, Failure
from loaders.corpus import read_corpus
from webapi.app import create_app

PNEUMONIA, HYPERTENSION, DIABETES, BREAST_CANCER, EMBOLISM = (
    "233604007",
    "38341003",
    "44054006",
    "254837009",
    "59282003",
)
MARKUP = "</script><img src=x onerror=alert(1)><b>"
TERMS = {
    PNEUMONIA: "neumonía",
    HYPERTENSION: "hipertensión arterial",
    DIABETES: "diabetes mellitus tipo 2",
    BREAST_CANCER: "cáncer de mama",
    EMBOLISM: f"embolia pulmonar {MARKUP}",
}
NOTE = "Paciente con hipertensión arterial. Se descarta neumonía. Madre con cáncer de mama. Tiene zorplax."
KEY = "la-clave"
STORED = """async () => [
  localStorage.length, sessionStorage.length, document.cookie, history.state, (await indexedDB.databases()).length,
  (await caches.keys()).length, (await navigator.serviceWorker.getRegistrations()).length,
]"""
SELECT = """(note, words) => {
  const texts = document.createTreeWalker(note, NodeFilter.SHOW_TEXT);
  const place = (offset) => {
    texts.currentNode = note;
    while (texts.nextNode().length < offset) offset -= texts.currentNode.length;
    return [texts.currentNode, offset];
  };
  const start = note.textContent.indexOf(words);
  note.focus();
  getSelection().setBaseAndExtent(...place(start), ...place(start + words.length));
}"""
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def load(store, *arguments):
    result = CliRunner().invoke(main, ["load", "--store", str(store), *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return Annotator.load(store)


@pytest.fixture(scope="module")
def browser():
    if not find_chromium() and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def gazetteer(tmp_path_factory):
    path = tmp_path_factory.mktemp("terms") / "gazetteer.tsv"
    rows = "".join(f"{code}\tes\t{term}\tdisorder\t1\n" for code, term in TERMS.items())
    path.write_text("code\tlanguage\tterm\tsemantic_tag\tmainterm\n" + rows, "utf-8")
    return path


@pytest.fixture(scope="module")
def small(gazetteer, tmp_path_factory):
    return load(tmp_path_factory.mktemp("small") / "store", "--gazetteer", gazetteer)


@pytest.fixture(scope="module")
def url(small):
    with serving(create_app(small)) as address:
        yield address


@pytest.fixture
def visit(browser):
    """Opens pages, and fails the test if one meets a fault, breaks its policy or asks another origin for anything."""
    context, faults, origins, requests = browser.new_context(locale="en"), [], ["data:", "blob:"], []
    context.on("request", lambda request: requests.append(request.url))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    def open_page(address):
        origins.append(address)
        page = context.new_page()
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert faults == []
    assert [address for address in requests if not address.startswith(tuple(origins))] == []


@pytest.fixture
def page(visit, url):
    return visit(url)


def press(page, name):
    page.get_by_role("button", name=name).click()


def paste(page, text=NOTE):
    page.fill("#text", text)
    press(page, "Annotate")
    expect(page.locator("#status")).to_contain_text("Mentions found")


def drop(page, *files):
    page.evaluate(DROP, [[name, list(content)] for name, content in files])


def row(page, words):
    return page.locator(".mentions > li").filter(has=page.locator(".summary strong", has_text=words))


def add(page, words):
    page.locator(".note").evaluate(SELECT, words)
    page.keyboard.press("Enter")
    expect(page.locator("li.open .summary")).to_contain_text(words.strip())
    expect(page.locator("li.open .standing")).to_contain_text("added")


def pick(page, code, query=None):
    page.get_by_role("searchbox").fill(query or code)
    page.keyboard.press("Enter")
    page.locator(".results button.candidate", has_text=code).click()
    expect(page.locator("li.open .concepts")).to_contain_text(code)


def export(page, folder):
    """The TSV's path, and the note as `train ner` reads it."""
    downloads = []
    with page.expect_download(lambda download: downloads.append(download) or len(downloads) == 2):
        press(page, "Export corrections")
    for download in downloads:
        download.save_as(folder / download.suggested_filename)
    [table] = folder.glob("*.tsv")
    [note] = read_corpus([table], [folder])
    return table, note


def tab_to(page, target, key="Tab"):
    for _ in range(40):
        page.keyboard.press(key)
        if target.evaluate("node => node === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return
    pytest.fail("The keyboard does not reach it")


def test_a_correction_takes_effect_in_the_next_release(visit, serve, gazetteer, tmp_path):
    store, reviews = tmp_path / "store", tmp_path / "reviews"
    load(store, "--gazetteer", gazetteer)
    service = serve("--store", store, "--workers", 1)
    page = visit(f"{service.url}/")
    paste(page)
    page.locator("mark", has_text="hipertensión arterial").click()
    expect(page.locator("li.open .concepts")).to_contain_text(HYPERTENSION)
    pick(page, DIABETES, "diabetes")
    page.locator("mark", has_text="cáncer de mama").click()
    press(page, "Remove mention")
    add(page, "zorplax")
    pick(page, EMBOLISM)
    table, note = export(page, reviews)
    assert note.text == NOTE
    assert [(a.text, a.codes) for a in note.annotations] == [
        ("hipertensión arterial", (DIABETES,)),
        ("neumonía", (PNEUMONIA,)),
        ("zorplax", (EMBOLISM,)),
    ]

    corrected = load(store, "--annotations", table, "--texts", reviews, "--name", "reviewed")
    assert corrected.link(["zorplax"])[0].codes == (EMBOLISM,)
    deadline = time.monotonic() + 60
    while service.call("/readyz")[1].get("release") != "reviewed" and time.monotonic() < deadline:
        time.sleep(0.2)
    press(page, "New note")
    paste(page, "Varón con hipertensión arterial.")
    expect(page.locator("#provenance")).to_contain_text("Release reviewed")
    page.locator("mark").click()
    expect(page.locator("li.open .concepts")).to_contain_text(DIABETES)
    expect(page.locator("li.chosen")).to_contain_text("earlier annotations")
    service.stop()


def test_a_mention_shows_its_code_confidence_assertion_and_reasons(visit, annotator):
    mention = next(m for m in annotator.annotate(NOTE).mentions if m.text == "neumonía")
    with serving(create_app(annotator)) as url:
        page = visit(url)
        paste(page)
        mark = page.locator("mark", has_text="neumonía")
        expect(mark).to_have_attribute("data-tag", "negated")
        mark.click()
        summary = row(page, "neumonía").locator(".summary")
        expect(summary).to_contain_text(PNEUMONIA)
        expect(summary).to_contain_text(f"confidence {min(mention.confidence, 0.99):.0%}")
        expect(page.locator(".reasons")).to_contain_text(re.compile("negated because of “(Se )?descarta”"))
        expect(page.locator(".cue")).to_contain_text("descarta")
        expect(page.locator(".candidate code")).to_have_text([c.concept.code for c in mention.candidates])
        expect(page.locator("li.chosen")).to_contain_text(f"matches “{mention.candidates[0].alias}” by spelling")
        expect(page.locator("li.chosen")).to_contain_text("Name written by a model")
        pick(page, DIABETES)
        expect(page.locator("li.chosen .score")).to_be_empty()

        press(page, "Español")
        expect(page.locator("html")).to_have_attribute("lang", "es")
        expect(mark).to_have_attribute("data-tag", "negada")
        expect(page.locator("li.chosen")).to_contain_text("Nombre redactado por un modelo")
        expect(page.locator("#export")).to_have_text("Exportar correcciones")


@pytest.mark.parametrize(
    ("encoding", "opening"), [("utf-8-sig", "😀😀 cafe\u0301"), ("utf-16", "😀"), ("cp1252", "“Año” €")]
)
def test_offsets_fit_the_exported_note(page, tmp_path, encoding, opening):
    text = f'{opening}\r\nSe descarta neumonía.\rFin.\r\n{opening} Tiene "mal"\r\nde\tojo raro.\r\n'
    drop(page, ("=Alta de Peña.txt", text.encode(encoding)))
    expect(page.locator("mark").first).to_have_text("neumonía")
    add(page, ' "mal"\r\nde\tojo ')
    _, note = export(page, tmp_path)
    assert re.fullmatch("Alta-de-Pena-[0-9a-f]{16}", note.id)
    assert note.text == text
    assert [text[a.start : a.end] for a in note.annotations] == ["neumonía", '"mal"\r\nde\tojo']


def test_composites_no_code_new_edges_and_undo(page, tmp_path):
    paste(page)
    page.locator("mark", has_text="neumonía").click()
    page.get_by_role("searchbox").fill(DIABETES)
    page.keyboard.press("Enter")
    page.locator(".results .join").click()
    expect(page.locator("li.open .concepts code")).to_have_text([PNEUMONIA, DIABETES])
    page.locator("mark", has_text="hipertensión").click()
    press(page, "Leave without a code")
    press(page, "Remove mention")
    press(page, "Undo")
    page.locator(".note").evaluate(SELECT, "cáncer")
    press(page, "Add mention")
    expect(page.locator("#status")).to_have_text("“cáncer” replaces “cáncer de mama”.")
    expect(row(page, "cáncer").locator(".summary .chip")).to_contain_text(["family"])
    pick(page, BREAST_CANCER)
    table, _ = export(page, tmp_path)
    rows = csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t")
    assert [(r["span"], r["code"], r["semantic_rel"]) for r in rows][:3] == [
        ("hipertensión arterial", "NOMAP", "NOMAP"),
        ("neumonía", f"{PNEUMONIA}+{DIABETES}", "COMPOSITE"),
        ("cáncer", BREAST_CANCER, "EXACT"),
    ]


def test_a_note_left_with_no_mention_still_teaches_the_tagger(page, tmp_path):
    paste(page, "Se descarta neumonía.")
    page.locator("mark").click()
    press(page, "Remove mention")
    _, note = export(page, tmp_path)
    assert (note.text, note.annotations, note.labels) == ("Se descarta neumonía.", (), {"ENFERMEDAD"})


def test_a_review_by_keyboard_alone(page):
    keys, text = page.keyboard, "Ayer zorplax. Se descarta neumonía."
    expect(page.locator("#text")).to_be_focused()
    keys.insert_text(text)
    tab_to(page, page.get_by_role("button", name="Annotate"))
    keys.press("Enter")
    expect(page.locator(".summary").first).to_be_focused()

    tab_to(page, page.locator(".note"), "Shift+Tab")
    for key in ["Control+Home", "x", "Delete", *["ArrowRight"] * 5, *["Shift+ArrowRight"] * 7, "Backspace"]:
        keys.press(key)
    tab_to(page, page.get_by_role("button", name="Add mention"))
    keys.press("Enter")
    expect(row(page, "zorplax").locator(".standing")).to_contain_text("added")
    expect(page.locator(".summary").first).to_be_focused()
    assert page.locator(".note").text_content() == text

    tab_to(page, page.get_by_role("searchbox"))
    keys.type("diabetes\n")
    expect(page.locator("#status")).to_contain_text("Concepts found")
    tab_to(page, page.locator(".results button.candidate", has_text=DIABETES))
    keys.press("Space")
    expect(page.locator("#status")).to_have_text(f"“zorplax”: {DIABETES}.")
    keys.press("Escape")
    expect(page.locator(".detail")).to_have_count(0)
    keys.press("ArrowDown")
    expect(row(page, "neumonía").locator(".summary")).to_be_focused()

    tab_to(page, page.locator(".note"), "Shift+Tab")
    for key in ["Control+End", "ArrowLeft", "ArrowLeft", "ArrowLeft", "Enter"]:
        keys.press(key)
    expect(page.locator("li.open strong")).to_have_text("neumonía")
    tab_to(page, page.get_by_role("button", name="Remove mention"))
    keys.press("Enter")
    expect(page.locator(".summary strong")).to_have_text(["zorplax"])
    tab_to(page, page.locator("#export"), "Shift+Tab")
    with page.expect_download():
        keys.press("Enter")


def test_a_dead_key_does_not_alter_the_note(page):
    paste(page)
    page.locator(".note").focus()
    composition = {"text": "´", "selectionStart": 1, "selectionEnd": 1}
    page.context.new_cdp_session(page).send("Input.imeSetComposition", composition)
    assert page.locator(".note").text_content() == NOTE


def test_markup_stays_text(page):
    text = f"Se descarta neumonía. {MARKUP} &amp;"
    drop(page, (f"{MARKUP}.txt", text.encode()))
    add(page, MARKUP)
    pick(page, EMBOLISM, "embolia pulmonar")
    expect(page.locator("li.open .concepts")).to_contain_text(MARKUP)
    expect(page.locator(".why", has_text=f"matches “{TERMS[EMBOLISM]}”").first).to_be_visible()
    assert page.locator(".note").text_content() == text
    assert page.locator("img, b").count() == 0


def test_the_key_is_asked_for_and_nothing_is_stored(visit, small):
    with serving(create_app(small, api_key=KEY)) as url:
        page, asked = visit(url), []
        page.on("request", lambda request: asked.append(request.url))
        page.fill("#text", NOTE)
        press(page, "Annotate")
        press(page, "Cancel")
        expect(page.locator("#alert")).to_contain_text("without its key")
        press(page, "Annotate")
        page.fill("#key", "otra")
        page.keyboard.press("Enter")
        expect(page.locator("#key-wrong")).to_have_text("That key is not right.")
        page.fill("#key", KEY)
        page.keyboard.press("Enter")
        page.locator("mark", has_text="neumonía").click()
        expect(page.locator("li.chosen")).to_contain_text("(disorder)")
        expect(page.locator("sup")).to_have_count(0)

        assert page.evaluate(STORED) == [0, 0, "", None, 0, 0, 0]
        assert (page.url, page.title(), page.input_value("#key")) == (url, "Dolencia", "")
        assert not re.search(f"neumon|zorplax|{PNEUMONIA}|{KEY}", " ".join(asked))
        fields = page.locator("textarea, .note, [type=search]")
        assert fields.evaluate_all("all => all.map(field => field.spellcheck || field.translate)") == [False] * 3
        page.reload()
        assert page.input_value("#text") == ""
        drop(page, ("nota.txt", NOTE.encode()))
        expect(page.get_by_role("dialog")).to_be_visible()


def test_it_warns_before_corrections_are_lost(page, tmp_path):
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    paste(page)
    page.locator("mark", has_text="neumonía").click()
    press(page, "Remove mention")
    press(page, "New note")
    for leave in (lambda: drop(page, ("otra.txt", b"Otra nota.")), lambda: page.evaluate("location.reload()")):
        with page.expect_event("dialog"):
            leave()
    assert page.locator(".note").text_content() == NOTE
    expect(page.locator("#unsaved")).to_be_visible()
    export(page, tmp_path)
    press(page, "New note")
    expect(page.locator("#text")).to_be_focused()
    assert warnings == ["confirm", "confirm", "beforeunload"]


def test_bad_input_is_explained_and_loses_nothing(page):
    alert = page.locator("#alert")
    press(page, "Annotate")
    expect(alert).to_contain_text("The note is empty")
    paste(page)
    drop(page, ("alta.pdf", b"%PDF-1.7"))
    expect(alert).to_contain_text("is a PDF file")
    drop(page, ("a.txt", b"a"), ("b.txt", b"b"))
    expect(alert).to_contain_text("one file at a time")
    drop(page, ("a.txt", b""))
    expect(alert).to_contain_text("The note is empty")
    page.context.set_offline(True)
    page.locator(".note").evaluate(SELECT, "zorplax")
    page.keyboard.press("Enter")
    expect(alert).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.keyboard.press("Enter")
    expect(page.locator("li.open strong")).to_have_text("zorplax")


def test_only_the_files_are_open_and_they_carry_a_strict_policy(small):
    client = create_app(small, api_key=KEY).test_client()
    for path in ("/", "/page/page.js", "/page/view.css"):
        with client.get(path) as response:
            assert response.status_code == 200
            assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert client.get("/page/missing.js").status_code == 404
    assert client.post("/page/text", data=b"nota").status_code == 401
    large = client.post("/page/text", data=b"a" * 5_000_000, headers={"Authorization": f"Bearer {KEY}"})
    assert large.status_code == 413


def test_the_html_file_shows_the_same_view(visit, cli, tmp_path):
    text, path = f"😀 {MARKUP}\r\n{NOTE}", tmp_path / "notes.html"
    (tmp_path / "alta.txt").write_bytes(text.encode())
    assert cli("annotate", tmp_path / "alta.txt", "--format", "html", "-o", path).exit_code == 0
    page = visit(path.as_uri())
    assert page.locator(".note").text_content() == text
    page.locator("mark", has_text="neumonía").click()
    expect(page.locator("li.open .chip").first).to_have_text("negated")
    expect(page.locator("li.chosen")).to_contain_text(PNEUMONIA)
    expect(page.locator("li.chosen")).to_contain_text("Name written by a model")
    expect(page.locator(".view")).to_have_css("display", "grid")
    assert page.locator("img, b, input, [contenteditable], .detail button").count() == 0


def test_the_html_file_keeps_failures_and_overlapping_mentions(visit, small, tmp_path):
    nested = small.annotate("Con cáncer de mama.", id=MARKUP, mentions=[(14, 18), (4, 18)])
    results = [nested, Failure("rota", MARKUP), *small.annotate_many([Document("vacía", "")])]
    (path := tmp_path / "notes.html").write_text("".join(html.page(results, small.provenance)), "utf-8")
    page = visit(path.as_uri())
    expect(page.locator("article > section:first-child h2, .failure h2")).to_have_text([MARKUP, "rota", "vacía"])
    expect(page.locator(".failure")).to_contain_text(f"could not be annotated. {MARKUP}")
    expect(page.locator(".summary strong")).to_have_text(["cáncer de mama", "mama"])
    page.locator(".summary").first.click()
    expect(page.locator("mark.open")).to_have_text(["cáncer de", "mama"])
