"""The review page: its files, which need no key, and the route that reads the notes dropped on it."""

from pathlib import Path

from flask import Blueprint, Response, request, send_from_directory
from flask.blueprints import BlueprintSetupState
from werkzeug.exceptions import RequestEntityTooLarge

from dolencia_core import limits
from dolencia_core.errors import TooLargeError
from dolencia_core.formats import view
from loaders.decoding import decode

_FOLDER = Path(__file__).parent / "static"
_NOTE_BYTES = 4 * (limits.NOTE_CHARACTERS + 1)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}  # Windows' registry may say otherwise.

blueprint = Blueprint("page", __name__)


@blueprint.get("/", defaults={"name": "index.html"}, endpoint="index")
@blueprint.get("/page/<name>")
def file(name: str) -> Response:
    folder = view.FOLDER if name in {path.name for path in view.FOLDER.iterdir()} else _FOLDER
    response = send_from_directory(folder, name, mimetype=_TYPES.get(Path(name).suffix))
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["Cache-Control"] = "no-store"  # It also keeps a note out of the back-forward cache.
    return response


@blueprint.record_once
def _add_guarded_route(state: BlueprintSetupState) -> None:
    """On the app, and not on this blueprint, so that it needs the key."""
    state.app.add_url_rule("/page/text", "note_text", _note_text, methods=["POST"])


def _note_text() -> dict[str, str]:
    """A file's text as the commands read it, so that offsets agree between them."""
    request.max_content_length = _NOTE_BYTES
    try:
        return {"text": decode(request.get_data(), "The file")}
    except RequestEntityTooLarge:
        raise TooLargeError(f"The file is over the limit of {limits.NOTE_CHARACTERS:,} characters. Split it.") from None
