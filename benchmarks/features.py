"""Each feature through each interface that offers it, on a small input and a large one."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

import click

from benchmarks.service import fresh_service
from benchmarks.timing import SHORT_NOTE, dolencia, fastest, print_table, timed
from benchmarks.workload import Workload, fresh_annotator, in_library
from dolencia import Annotator, Document
from dolencia.report.comparison import compare
from dolencia_core import limits
from dolencia_core.formats import FORMATS, Format, Result, brat, render
from linker.batches import batched
from linker.linking import Options

Request = tuple[str, object]
Row = list[str]

_HEADER = ["library, s", "command, s", "less start-up", "HTTP, s", "slowest against fastest"]
_SEARCHES = 300
_COPIES_TO_SCORE = 20
_TUNING_TRIALS = 10


def _send(work: Workload, requests: Sequence[Request]) -> float:
    """In turn, on one connection. The client's work on JSON is left out."""
    bodies = [(path, None if body is None else json.dumps(body).encode()) for path, body in requests]

    def ask() -> None:
        for path, body in bodies:
            connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            if b'"error":' in response.read() or response.status != 200:
                raise click.ClickException(f"A request failed, with status {response.status}.")

    with fresh_service(work.folder) as service, closing(service.connect()) as connection:
        service.call("/v1/annotate", {"text": SHORT_NOTE})
        return timed(ask)


def _three_ways(
    work: Workload,
    name: str,
    call: Callable[[Annotator], object],
    arguments: Sequence[object] | None,
    requests: Sequence[Request],
) -> Row:
    library, http, command = fastest(
        partial(in_library, call),
        partial(_send, work, requests),
        lambda: dolencia(*arguments).seconds if arguments else 0.0,
    )
    cells, compared = ["", ""], [library, http]
    if arguments:
        cells[0] = f"{command:.2f}"
        if library > work.start_up / 2:  # Otherwise the start-up's variation would be all that is left.
            compared.append(command - work.start_up)
            cells[1] = f"{compared[-1]:.2f}"
    return [name, f"{library:.3f}", *cells, f"{http:.3f}", f"{max(compared) / min(compared) - 1:+.0%}"]


def annotate(work: Workload) -> None:
    def row(count: int) -> Row:
        reports, most = work.reports[:count], limits.BATCH_DOCUMENTS
        documents = [{"id": report.id, "text": report.text} for report in reports]
        return _three_ways(
            work,
            f"{count:,}",
            lambda annotator: list(annotator.annotate_many(reports)),
            ["annotate", work.files(count), "--format", "jsonl"],
            [("/v1/annotate", {"documents": documents[at : at + most]}) for at in range(0, count, most)],
        )

    print_table(["annotate: reports", *_HEADER], map(row, [1, len(work.reports)]))


def formats(work: Workload) -> None:
    """The command's times vary by more than a format costs, so the library's writing is also timed apart."""
    count, annotator = max(1, len(work.reports) // 3), fresh_annotator()
    reports, folders, results = work.reports[:count], [work.files(1), work.files(count)], work.results[:count]
    annotating = timed(lambda: list(annotator.annotate_many(reports)))

    def write(format: Format) -> list[str]:
        if format == "brat":
            return list(map(brat.standoff, results))
        return list(render(format, [Result(result, "Patient/1") for result in results], annotator.provenance))

    def over_http(format: Format) -> str:
        if format not in ("json", "fhir"):
            return ""
        path, more = ("/v1/fhir", {"patient": "Patient/1"}) if format == "fhir" else ("/v1/annotate", {})
        return f"{_send(work, [(path, {'text': report.text, **more}) for report in reports]):.2f}"

    def command(format: Format, folder: Path) -> float:
        arguments = ["--format", format, "--patient", "Patient/1"]
        return dolencia("annotate", folder, *arguments, "-o", work.new_path("out")).seconds

    runs = [fastest(*(partial(command, format, folder) for format in FORMATS)) for folder in folders]

    def row(format: Format, *seconds: float) -> Row:
        writing = timed(lambda: write(format))
        library = [f"{1000 * writing / count:.2f}", f"{writing / annotating:.1%}"]
        return [format, *library, *(f"{run:.2f}" for run in seconds), over_http(format)]

    header = ["format", "library, ms to write a report", "against annotating it", "command, s: 1 report"]
    print_table([*header, f"{count} reports", f"HTTP, s: {count} requests"], map(row, FORMATS, *runs))


def link(work: Workload) -> None:
    def row(terms: Sequence[str]) -> Row:
        return _three_ways(
            work,
            f"{len(terms):,}",
            lambda annotator: annotator.link(terms),
            ["link", "--format", "json", "--", *terms],
            [("/v1/link", {"terms": terms})],
        )

    print_table(["link: distinct terms", *_HEADER], map(row, [work.terms[:1], work.terms[: limits.BATCH_TERMS]]))


def linking(work: Workload) -> None:
    """The linker alone, on one thread, given the tagger's spans."""
    tagger = fresh_annotator().tagger
    reports = [replace(report, mentions=tuple(tagger.tag(report.text))) for report in work.reports]

    def seconds(batches: Sequence[Sequence[Document]]) -> float:
        notes = [[(report.text, report.mentions) for report in batch] for batch in batches]
        return in_library(lambda annotator: [annotator.linker.link(batch, Options()) for batch in notes], 1)

    ways = {"in the batches of `annotate`": list(batched(reports)), "a report a call": [[one] for one in reports]}
    times = fastest(*(partial(seconds, batches) for batches in ways.values()))
    print_table(
        [
            f"linking {sum(len(report.mentions) for report in reports):,} mentions of {len(reports)} reports",
            "ms a report",
        ],
        ([name, f"{1000 * total / len(reports):.1f}"] for name, total in zip(ways, times, strict=True)),
    )


def search(work: Workload) -> None:
    def row(queries: Sequence[str]) -> Row:
        return _three_ways(
            work,
            f"{len(queries):,}",
            lambda annotator: [annotator.search(query) for query in queries],
            None,
            [(f"/v1/concepts?q={quote(query)}", None) for query in queries],
        )

    print_table(["concept search: queries", *_HEADER], map(row, [work.terms[:1], work.terms[:_SEARCHES]]))


def evaluate(work: Workload) -> None:
    """The gold is copies of the reports' results, and the predictions lack every fifth row."""
    provenance = fresh_annotator().provenance

    def row(count: int, copies: int) -> Row:
        results = (Result(replace(one, id=f"{one.id}-{n}")) for n in range(copies) for one in work.results[:count])
        lines = "".join(render("tsv", results, provenance)).splitlines(keepends=True)
        gold, predictions = work.new_path("gold.tsv"), work.new_path("predictions.tsv")
        gold.write_text("".join(lines), encoding="utf-8")
        predictions.write_text("".join(line for n, line in enumerate(lines) if n % 5 < 4), encoding="utf-8")
        library = timed(lambda: compare(gold, predictions))
        command = dolencia("evaluate", "--gold", gold, "--predictions", predictions)
        return [f"{len(lines) - 1:,}", f"{library:.3f}", f"{command.seconds:.2f}"]

    print_table(["evaluate: gold rows", *_HEADER[:2]], [row(10, 1), row(len(work.results), _COPIES_TO_SCORE)])


def tune(work: Workload) -> None:
    """On the reports' own results, since the encoder has seen the public links. It changes the store, so it is last."""
    provenance = fresh_annotator().provenance

    def row(count: int) -> Row:
        lines = "".join(render("tsv", map(Result, work.results[:count]), provenance))
        (links := work.new_path("links.tsv")).write_text(lines, encoding="utf-8")
        run = dolencia("tune", "--annotations", links, "--texts", work.files(count), "--trials", _TUNING_TRIALS)
        return [f"{len(lines.splitlines()) - 1:,}", f"{run.seconds:.1f}"]

    counts = sorted({min(30, len(work.reports)), len(work.reports)})
    print_table([f"tune, {_TUNING_TRIALS} trials: annotations", "command, s"], map(row, counts))
