import json
import os
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from types import ModuleType
from unicodedata import normalize

import pytest

from dolencia import Annotator
from dolencia.backfill.journal import Journal
from dolencia.backfill.run import Run
from dolencia.backfill.targets import JOURNAL, Target
from dolencia.backfill.workers import Workers, _can_fork, default_count
from dolencia_core.errors import InputError
from dolencia_core.records import Document, Failure, Span
from linker.linking import Options

NOTES = [Failure("bad", "Unreadable.")] + [Document(f"n{n}", "asma xqzv", (Span(0, 4), Span(5, 9))) for n in range(9)]


@pytest.fixture
def run(annotator):
    def run(target, notes=NOTES, stop_after=None, top_k=1):
        done = []

        def advance():
            done.append(None)
            if len(done) == stop_after:
                raise KeyboardInterrupt

        return Run(Workers(annotator, Annotator.load, Options(top_k), 1), target, advance=advance).process(notes)

    return run


@pytest.fixture
def interrupted(run, tmp_path):
    target = Target("jsonl", tmp_path / "out")
    target.out.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        run(target, NOTES[1:], stop_after=3)
    return replace(target, resume=True)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("seconds_a_save", [0, 1_000])
@pytest.mark.parametrize("format", ["table", "json", "jsonl", "tsv", "csv", "brat", "fhir"])
def test_a_resumed_run_writes_what_a_whole_one_does(run, tmp_path, monkeypatch, format, seconds_a_save):
    monkeypatch.setattr("dolencia.backfill.run._SECONDS_A_SAVE", seconds_a_save)
    whole, resumed = (Target(format, tmp_path / name / "out", tmp_path / name / "u.csv", True) for name in "ab")
    run(whole)
    for stop_after in (3, 7):
        with pytest.raises(KeyboardInterrupt):
            run(resumed, stop_after=stop_after)
    progress = run(resumed)
    assert (progress.notes, progress.failures, progress.mentions, progress.coded) == (10, 1, 18, 9)
    assert files(tmp_path / "b") == files(tmp_path / "a")
    assert "xqzv,9,9" in resumed.uncoded.read_text(encoding="utf-8")


def test_brat_names_differ_on_a_disk_that_ignores_case_even_across_a_resume(run, tmp_path, monkeypatch):
    monkeypatch.setattr("dolencia.backfill.run._SECONDS_A_SAVE", 0)
    notes = [Document(id, id, ()) for id in ("Peña", "PEÑA", "peña", "Pen\u0303a", "Pena")]
    target = Target("brat", tmp_path, resume=True)
    with pytest.raises(KeyboardInterrupt):
        run(target, notes, stop_after=1)
    run(target, notes)
    texts = {normalize("NFC", path.stem).lower(): path.read_text("utf-8") for path in tmp_path.glob("*.txt")}
    assert sorted(texts.values()) == sorted(note.text for note in notes)
    assert (texts["peña"], texts["pena"]) == ("Peña", "Pena")


def test_a_run_reads_only_a_little_ahead_of_its_output(annotator, tmp_path):
    read, leads = [], []

    def notes():
        for number in range(2_000):
            read.append(number)
            yield Document(str(number), "asma", ())

    workers = Workers(replace(annotator, threads=2), Annotator.load, Options(), 1)
    Run(workers, Target("jsonl", tmp_path / "out"), advance=lambda: leads.append(len(read) - len(leads))).process(
        notes()
    )
    assert len(leads) == 2_000
    assert max(leads) < 300


def test_only_the_same_run_resumes(run, interrupted):
    with pytest.raises(InputError, match="Add --resume"):
        run(replace(interrupted, resume=False), NOTES[1:])
    with pytest.raises(InputError, match="another release, tagger, format or options"):
        run(interrupted, NOTES[1:], top_k=2)
    with pytest.raises(InputError, match="not those of the interrupted run"):
        run(interrupted, [replace(NOTES[1], text="ASMA xqzv"), *NOTES[2:]])
    assert interrupted.out.read_text() == "earlier"
    assert run(interrupted, NOTES[1:]).notes == 9


def test_a_draft_that_was_cut_is_not_resumed(run, interrupted):
    (interrupted.partial / "output").write_text("")
    with pytest.raises(InputError, match="cut short"):
        run(interrupted, NOTES[1:])


def test_two_runs_cannot_share_an_output(run, interrupted):
    with closing(Journal(interrupted.partial / JOURNAL)), pytest.raises(InputError, match="Another run"):
        run(interrupted, NOTES[1:])
    assert run(interrupted, NOTES[1:]).notes == 9


def test_a_killed_run_on_two_workers_resumes_with_nothing_lost_or_doubled(cli, annotator, tmp_path):
    texts = ["Tiene asma.", "Sin neumonía.", "Hipotiroidismo."]
    lines = "".join(json.dumps({"id": f"n{n}", "text": texts[n % 3], "more": "x" * 99}) + "\n" for n in range(400))
    out, draft = tmp_path / "out.jsonl", tmp_path / "out.jsonl.partial/output"
    command = [sys.executable, "-m", "dolencia", "annotate", "-", "-o", str(out), "--workers", "2"]
    two_cpus = {**os.environ, "LOKY_MAX_CPU_COUNT": "2"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=two_cpus) as process:
        try:
            process.stdin.write(lines.encode())
            process.stdin.flush()  # The pipe stays open, so the run cannot finish.
            deadline = time.monotonic() + 120
            while not (draft.exists() and draft.read_bytes().count(b"\n") > 40):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            process.kill()
        process.communicate(timeout=60)  # The workers hold standard error open until they end too.
    assert not out.exists()

    result = cli("annotate", "-", "-o", out, "--resume", "--workers", 1, input=lines)
    assert "Resuming after" in result.stderr
    expected = [annotator.annotate(text).to_dict() for text in texts]
    assert list(map(json.loads, out.read_bytes().splitlines())) == [
        expected[n % 3] | {"id": f"n{n}"} for n in range(400)
    ]


def test_workers_that_cannot_fork_give_the_same_results(annotator, monkeypatch):
    monkeypatch.setattr("dolencia.backfill.workers._can_fork", lambda annotator: False)
    notes = [*NOTES, *(Document(f"m{n}", "Tiene asma.") for n in range(40))]
    workers = Workers(replace(annotator, threads=2), Annotator.load, Options(), 2)
    assert list(workers.annotate(notes)) == list(annotator.annotate_many(notes))


def test_only_a_hub_model_keeps_a_run_to_one_process(annotator, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", sys.modules.get("torch") or ModuleType("torch"))
    bundled, manifest = replace(annotator, threads=8), annotator.release.manifest
    assert (default_count(bundled), _can_fork(bundled)) == (4, sys.platform == "linux")
    on_hub = replace(annotator.release, manifest=replace(manifest, encoder=replace(manifest.encoder, kind="hub")))
    for hub in (replace(bundled, release=on_hub), replace(bundled, tagger=replace(bundled.tagger, reader=object()))):
        assert (default_count(hub), _can_fork(hub)) == (1, False)
