"""Saves the README's picture of the review page. It needs the ``test`` extra, and Chromium on the PATH."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from flask import Flask
from playwright.sync_api import Browser, sync_playwright
from werkzeug.serving import make_server

from dolencia import Annotator
from dolencia.commands import options
from webapi.app import create_app

_DOCS = Path(__file__).parents[1] / "docs"
_OFFLINE = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_TIDY = """open => {
  document.activeElement.blur();
  const list = open.parentNode;
  list.scrollTop = [...list.children].find((row) => row.offsetTop >= list.scrollTop).offsetTop;
}"""


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (path := find_chromium()):
        raise click.ClickException("Chromium is not on the PATH. Install it, as with: apt-get install chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_OFFLINE) as browser:
        yield browser


@contextmanager
def serving(app: Flask) -> Iterator[str]:
    """The URL of ``app``, served by a thread of this process."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        server.server_close()


@click.command(help=__doc__)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default=_DOCS / "review-page.png")
@click.option("--language", type=click.Choice(["en", "es"]), default="en")
@click.option("--mention", default="tromboembolismo", help="Words of the mention to open.")
@options.store
def main(output: Path, language: str, mention: str, store: str | None) -> None:
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with serving(create_app(Annotator.load(store))) as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 860}, device_scale_factor=1.5, locale=language)
        page.goto(url)
        page.set_input_files("#file", _DOCS / "examples" / "nota.txt")
        page.locator("mark", has_text=mention).first.click()
        page.locator("li.open").evaluate(_TIDY)
        page.mouse.move(0, 0)
        page.screenshot(path=output)
    click.echo(f"Saved {output}")


if __name__ == "__main__":
    main()
