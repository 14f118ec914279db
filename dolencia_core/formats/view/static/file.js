// Draws the notes that an HTML file carries as JSON. Needs view.js.
"use strict";

const [provenance, ...notes] = Array.from(document.querySelectorAll("script[type='application/json']"), (script) =>
  JSON.parse(script.textContent),
);
const views = notes.map((note) => ("error" in note ? null : new NoteView(note.id, note.text)));

function failure({ id, error }) {
  return el("article.pane.failure", {}, el("header", {}, el("h2", {}, id)), el("p", {}, `${say("failed")} ${error}`));
}

offerLanguages(() => {
  document.querySelector("#provenance").textContent = say("provenance", provenance.release, provenance.tagger);
  views.forEach((view, position) => view?.show(notes[position].mentions.toSorted((a, b) => a.start - b.start)));
  const articles = views.map((view, position) => view?.element ?? failure(notes[position]));
  document.querySelector("main").replaceChildren(articles.length ? fragment(articles) : el("p", {}, say("noNotes")));
});
