"""One self-contained, read-only HTML file, with the review page's view of each note."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from dolencia_core.formats.view import FOLDER
from dolencia_core.records import AnnotatedDocument, Failure, Provenance

_SCRIPTS = ("words.js", "parts.js", "view.js", "file.js")

_OPENING = """<!doctype html>
<html lang="es" translate="no">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="google" content="notranslate">
<title>Dolencia</title>
<style>{style}</style>
</head>
<body>
<header class="masthead">
<h1>Dolencia</h1>
<p data-say="tagline"></p>
<div class="languages"><button lang="es">Español</button><button lang="en">English</button></div>
</header>
<main><p>Abra este archivo en un navegador con JavaScript. Open this file in a browser with JavaScript.</p></main>
<footer class="colophon"><p data-say="caution"></p><p id="provenance"></p></footer>
"""


def page(documents: Iterable[AnnotatedDocument | Failure], provenance: Provenance) -> Iterator[str]:
    """The file, a document at a time. Its policy lets only its own script and style run, and nothing be fetched."""
    style = (FOLDER / "view.css").read_text("utf-8")
    script = "".join((FOLDER / name).read_text("utf-8") for name in _SCRIPTS)
    policy = f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; base-uri 'none'"
    opening = _OPENING.format(policy=policy, style=style)
    yield opening + _data(provenance.to_dict())
    for document in documents:
        yield _data(document.to_dict() | ({} if isinstance(document, Failure) else {"text": document.text}))
    yield f"<script>{script}</script>\n</body>\n</html>\n"


def _data(fields: dict[str, Any]) -> str:
    """With no "<" in it, no text can end the element."""
    content = json.dumps(fields, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{content}</script>\n'


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
