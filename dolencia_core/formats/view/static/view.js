// A note with its mentions highlighted, beside the list of them. Offsets are code points. Needs parts.js.
"use strict";

class NoteView {
  #explain;
  #places = new Map();
  #title = el("h2");
  #heading = el("h2");
  #list = el("ol.mentions");
  #footnote = el("p.footnote");
  mentions = [];
  opened = null;

  /** `explain(mention)` gives what an open mention shows. */
  constructor(name, text, explain = explanation) {
    this.name = name;
    this.points = Array.from(text);
    this.#explain = explain;
    this.note = el("div.note", { lang: "es", tabIndex: 0, role: "group" });
    this.notePane = el("section.pane", {}, el("header", {}, this.#title), this.note);
    const listPane = el("section.pane", {}, el("header", {}, this.#heading), this.#list, this.#footnote);
    this.element = el("article.view", {}, this.notePane, listPane);
    this.#list.onkeydown = (event) => this.#step(event);
  }

  /** Draw `mentions`, which are in the note's order, with one of them open. */
  show(mentions = this.mentions, opened = this.opened) {
    const scrolled = [this.note.scrollTop, this.#list.scrollTop];
    this.mentions = mentions;
    this.opened = null;
    this.#places = new Map(mentions.map((mention) => [mention, this.#row(mention)]));
    this.#title.textContent = this.note.ariaLabel = this.name || say("note");
    this.#heading.replaceChildren(say("mentions"), " ", el("span.count", {}, String(mentions.length)));
    const rows = mentions.map((mention) => this.#places.get(mention).row);
    this.#list.replaceChildren(fragment(rows.length ? rows : [el("li.muted", {}, say("noMentions"))]));
    this.note.replaceChildren(fragment(this.#pieces()));
    [this.note.scrollTop, this.#list.scrollTop] = scrolled;
    this.#footnote.textContent = "";
    for (const mention of mentions) mention.concepts.forEach((concept) => this.footnote(concept));
    if (this.#places.has(opened)) this.open(opened);
  }

  /** Explain the dagger, if `concept` has one. */
  footnote(concept) {
    if (concept.model_written) this.#footnote.textContent = `† ${say("modelWritten")}`;
  }

  /** Open one mention, or with null none, and bring it into sight on both sides. */
  open(mention) {
    this.#flag(false);
    this.#places.get(this.opened)?.row.lastChild.remove();
    this.opened = mention;
    if (!mention) return;
    const { row, marks } = this.#places.get(mention);
    row.append(el("div.detail", {}, this.#explain(mention)));
    mention.candidates.forEach((candidate) => this.footnote(candidate));
    this.#flag(true);
    reveal(row, this.#list);
    reveal(marks[0], this.note);
  }

  focus(mention) {
    (this.#places.get(mention)?.button ?? this.note).focus();
  }

  #flag(open) {
    if (!this.opened) return;
    const { row, button, marks, cues } = this.#places.get(this.opened);
    button.ariaExpanded = open;
    for (const node of [row, ...marks]) node.classList.toggle("open", open);
    for (const node of cues) node.classList.toggle("cue", open);
  }

  #row(mention) {
    const onclick = () => this.open(mention === this.opened ? null : mention);
    const button = el("button.summary", { type: "button", ariaExpanded: false, onclick }, summary(mention));
    return { row: el("li", {}, button), button, marks: [], cues: [] };
  }

  /** The note, cut wherever a mention or a cue starts or ends. Where mentions overlap, the shortest is on top. */
  #pieces() {
    const spans = this.mentions.flatMap((mention) => [mention, ...mention.cues]);
    const edges = spans.flatMap(({ start, end }) => [start, end]);
    const cuts = [...new Set([0, this.points.length, ...edges])].sort((a, b) => a - b);
    const index = new Map(cuts.map((cut, position) => [cut, position]));
    const within = (items, { start, end }) => items.slice(index.get(start), index.get(end));
    const owners = [];
    for (const mention of this.mentions.toSorted((a, b) => b.end - b.start - (a.end - a.start))) {
      for (let piece = index.get(mention.start); piece < index.get(mention.end); piece++) owners[piece] = mention;
    }
    const pieces = cuts.slice(1).map((end, piece) => {
      const text = this.points.slice(cuts[piece], end).join("");
      const shown = text.replace(/\r(?!\n)/g, "\n"); // Browsers break no line at a lone CR.
      return owners[piece] ? this.#mark(owners[piece], shown, end) : el("span", {}, shown);
    });
    for (const [mention, place] of this.#places) {
      place.marks = within(pieces, mention);
      place.cues = mention.cues.flatMap((cue) => within(pieces, cue));
    }
    return pieces;
  }

  /** Its tag is drawn by the style sheet, so that the note's element holds the note and nothing else. */
  #mark(mention, text, end) {
    const kinds = kindsOf(mention);
    const title = [codesOf(mention) || say("noCode"), standing(mention)].filter(Boolean).join(" · ");
    const onclick = () => getSelection().isCollapsed && this.open(mention);
    const mark = el(`mark.${kinds[0] ?? "affirmed"}`, { title, onclick }, text);
    const tags = mention.concepts.length ? kinds : [...kinds, "noCode"];
    if (end === mention.end && tags.length) mark.dataset.tag = tags.map((tag) => say(tag)).join(" · ");
    return mark;
  }

  #step(event) {
    const row = event.target.closest(".mentions > li");
    if (event.key === "Escape" && this.opened) {
      this.focus(this.opened);
      this.open(null);
    } else if (event.target.matches(".summary") && ["ArrowUp", "ArrowDown"].includes(event.key)) {
      event.preventDefault();
      (event.key === "ArrowUp" ? row.previousSibling : row.nextSibling)?.firstChild.focus();
    }
  }
}

function fragment(nodes) {
  const all = new DocumentFragment();
  for (const node of nodes) all.append(node);
  return all;
}

/** Scroll `pane` alone, and no more than it takes to show `node`, or its top. */
function reveal(node, pane) {
  const inner = node.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  pane.scrollTop += Math.min(inner.top - outer.top, Math.max(0, inner.bottom - outer.bottom));
}
