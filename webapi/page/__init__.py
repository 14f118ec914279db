"""The review page's files, which need no key."""

from pathlib import Path

from flask import Blueprint, Response, send_from_directory

from dolencia_core.formats import view

_FOLDER = Path(__file__).parent / "static"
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
