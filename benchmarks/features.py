"""Each feature through each interface that offers it, on a small input and a large one."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby, islice
from urllib.parse import quote

import click

from benchmarks.running import Service
from benchmarks.service import fresh_service
from benchmarks.stores import timed
from benchmarks.timing import SHORT_NOTE, dolencia, print_table
from benchmarks.workload import Workload, fresh_annotator
from dolencia import Annotator
from dolencia.report.comparison import compare
from dolencia_core import limits
from dolencia_core.formats import FORMATS, Format, Result, brat, render
from linker.linking import Options

Request = tuple[str, object]
Row = list[str]

_HEADER = ["library, s", "command, s", "less start-up", "HTTP, s", "slowest against fastest"]
_SEARCHES = 300
_COPIES_TO_SCORE = 20
_TUNING_TRIALS = 10


def _send(service: Service, requests: Sequence[Request]) -> float:
    """In turn, on one connection. The client's work on JSON is left out."""
    bodies = [(path, None if body is None else json.dumps(body).encode()) for path, body in requests]

    def ask() -> None:
        for path, body in bodies:
            connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            if b'"error":' in response.read() or response.status != 200:
                raise click.ClickException(f"A request failed, with status {response.status}.")

    with closing(service.connect()) as connection:
        return timed(ask)


def _three_ways(
    work: Workload,
    name: str,
    call: Callable[[Annotator], object],
    arguments: Sequence[object] | None,
    requests: Sequence[Request],
) -> Row:
    annotator = fresh_annotator()
    library = timed(lambda: call(annotator))
    with fresh_service(work.folder) as service:
        service.call("/v1/annotate", {"text": SHORT_NOTE})
        http = _send(service, requests)
    cells, compared = ["", ""], [library, http]
    if arguments:
        cells[0] = f"{(command := dolencia(*arguments).seconds):.2f}"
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
        with fresh_service(work.folder) as service:
            return f"{_send(service, [(path, {'text': report.text, **more}) for report in reports]):.2f}"

    def row(format: Format) -> Row:
        writing = timed(lambda: write(format))
        arguments = ["--format", format, "--patient", "Patient/1"]
        runs = [dolencia("annotate", folder, *arguments, "-o", work.new_path("out")) for folder in folders]
        library = [f"{1000 * writing / count:.2f}", f"{writing / annotating:.1%}"]
        return [format, *library, *(f"{run.seconds:.2f}" for run in runs), over_http(format)]

    header = ["format", "library, ms to write a report", "against annotating it", "command, s: 1 report"]
    print_table([*header, f"{count} reports", f"HTTP, s: {count} requests"], map(row, FORMATS))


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
    """The linker alone, given the tagger's spans, a report a call."""
    tagger = fresh_annotator().tagger
    notes = [(report.text, tagger.tag(report.text, 1)) for report in work.reports[: max(1, len(work.reports) // 2)]]

    def row(threads: int | None) -> Row:
        annotator = fresh_annotator(threads)
        seconds = timed(lambda: [annotator.linker.link([note], Options(), annotator.threads) for note in notes])
        return [str(annotator.threads), f"{1000 * seconds / len(notes):.1f}"]

    mentions = sum(len(spans) for _, spans in notes)
    print_table([f"linking {mentions:,} mentions of {len(notes)} reports: threads", "ms a report"], map(row, [1, None]))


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
    """On DisTEMIST's training links. It changes the store, so it comes last."""
    train = work.data / "distemist/train"
    header, *lines = (train / "links.tsv").read_text(encoding="utf-8").splitlines(keepends=True)

    def rows() -> Iterator[Row]:
        for count in sorted({20, max(20, len(work.reports) // 3)}):
            documents = islice(groupby(lines, lambda line: line.partition("\t")[0]), count)
            chosen, links = [line for _, own in documents for line in own], work.new_path("links.tsv")
            links.write_text(header + "".join(chosen), encoding="utf-8")
            run = dolencia("tune", "--annotations", links, "--texts", train / "text_files", "--trials", _TUNING_TRIALS)
            yield [f"{len(chosen):,}", f"{run.seconds:.1f}"]

    print_table([f"tune, {_TUNING_TRIALS} trials: annotations", "command, s"], rows())
