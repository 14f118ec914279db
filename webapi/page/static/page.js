// The review page: takes a note in, and hands its corrections out.
import { announce, reported } from "./messages.js";
import { Review } from "./review.js";
import { Problem, annotate, readFile } from "./service.js";

const EXAMPLE = `Mujer de 68 años con hipertensión arterial y diabetes mellitus tipo 2. Madre con cáncer de mama.

Acude por tos y fiebre. En la radiografía se descarta neumonía. Ante la sospecha de asma, se pide espirometría.`;

const find = (id) => document.getElementById(id);

let review = null;
let provenance = null;
let latest = null;

const mayDiscard = () => !review?.unsaved || confirm(say("discard"));

/** Review the note that `read` gives. Of several in flight, the last one asked for is shown. */
const start = reported(async (name, read) => {
  const turn = (latest = Symbol());
  announce(say("working"));
  // A reader of the exported note would drop an opening byte order mark, and every offset would be one out.
  const text = (await read()).replace(/^\ufeff+/, "").toWellFormed();
  if (!text.trim()) throw new Problem(say("empty"));
  const { documents, release, tagger } = await annotate(text);
  if (turn !== latest) return;
  if (!mayDiscard()) return announce("");
  provenance = [release, tagger];
  const [{ mentions }] = documents;
  show(new Review(name, text, mentions, changed), say("found", mentions.length));
  review.view.focus(mentions[0]);
});

function show(next, message) {
  review = next;
  find("text").value = "";
  find("compose").hidden = Boolean(review);
  find("actions").hidden = document.querySelector(".colophon").hidden = !review;
  find("review").replaceChildren(review?.view.element ?? "");
  draw();
  changed(message);
}

function draw() {
  review?.draw();
  if (review) find("provenance").textContent = say("provenance", ...provenance);
}

function changed(message) {
  find("unsaved").hidden = !review?.unsaved;
  find("undo").ariaDisabled = !review?.canUndo;
  for (const link of find("files").querySelectorAll("a")) URL.revokeObjectURL(link.href);
  find("files").replaceChildren();
  find("files").hidden = true;
  announce(message);
}

/** A browser may hold back the second download, so the links stay on the page until the next change. */
function exportFiles() {
  const link = (file) => el("a", { href: URL.createObjectURL(file), download: file.name }, file.name);
  const links = review.export().map(link);
  changed(say("didExport"));
  const lead = el("span", {}, say("bothFiles"));
  lead.dataset.say = "bothFiles";
  find("files").append(lead, ...links);
  find("files").hidden = false;
  links.forEach((each) => each.click());
}

const openFiles = reported((files) => {
  if (files.length > 1) throw new Problem(say("oneFile"));
  for (const file of files) start(file.name, () => readFile(file));
});

find("compose").onsubmit = (event) => {
  event.preventDefault();
  start("", () => find("text").value);
};
find("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) find("compose").requestSubmit();
};
find("text").oninput = () => (find("example").hidden = Boolean(find("text").value));
find("example").onclick = () => start("", () => EXAMPLE);
find("open").onclick = () => find("file").click();
find("file").onchange = ({ target }) => {
  openFiles([...target.files]);
  target.value = "";
};
find("undo").onclick = () => review.undo();
find("export").onclick = exportFiles;
find("new").onclick = () => {
  if (!mayDiscard()) return;
  latest = null;
  show(null, "");
  find("example").hidden = false;
  find("text").focus();
};

document.onselectionchange = () => review?.followSelection();
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
};
addEventListener("beforeunload", (event) => review?.unsaved && event.preventDefault());

offerLanguages(() => {
  announce("");
  draw();
});
