// One note under review: its view, the controls that correct it, and the history of those corrections.
import { correctionFiles } from "./corrections.js";
import { announce, reported } from "./messages.js";
import { PRIVATE, giveCaret, selectedSpan } from "./selection.js";
import * as service from "./service.js";

export class Review {
  #text;
  #exported;
  #onChange;
  #history = [];
  #span = null;
  #hint = el("p", { id: "add-hint" });
  #addButton = el("button.button", { type: "button", onclick: reported(() => this.#add()) });

  /** Lists of mentions are replaced and never changed, so undoing is going back to an earlier list. */
  constructor(name, text, mentions, onChange) {
    this.#text = text;
    this.#exported = mentions;
    this.#onChange = onChange;
    this.view = new NoteView(name, text, (mention) => this.#controls(mention));
    this.view.mentions = mentions;
    this.view.notePane.append(el("footer.adding", {}, this.#hint, this.#addButton));
    // The browser reports a change of selection late, so it is read again on the way out of the note.
    this.view.note.onblur = this.#addButton.onpointerdown = () => (this.#span = selectedSpan(this.view));
    giveCaret(this.view, this.#hint.id);
    this.view.note.onkeydown = reported((event) => this.#enter(event));
  }

  get unsaved() {
    return this.view.mentions !== this.#exported;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  draw() {
    this.#hint.textContent = say("addHint");
    this.#addButton.textContent = say("add");
    this.view.show();
  }

  /** Remember the selection, which the browser may drop on the way to the button. */
  followSelection() {
    if (document.activeElement !== this.#addButton) this.#span = selectedSpan(this.view);
  }

  undo() {
    if (!this.canUndo) return;
    this.view.show(...this.#history.pop());
    this.#onChange(say("didUndo"));
  }

  export() {
    this.#exported = this.view.mentions;
    return correctionFiles(this.view.name, this.#text, this.view.mentions);
  }

  #change(mentions, opened, message, focused = opened) {
    this.#history.push([this.view.mentions, this.view.opened]);
    this.view.show(mentions, opened);
    this.view.focus(focused);
    this.#onChange(message);
  }

  #recode(mention, concepts) {
    const changed = { ...mention, concepts, edit: mention.edit ?? "corrected" };
    if (codesOf(changed) === codesOf(mention) || !this.view.mentions.includes(mention)) return;
    const mentions = this.view.mentions.map((other) => (other === mention ? changed : other));
    this.#change(mentions, changed, say("didCode", mention.text, codesOf(changed) || say("noCode")));
  }

  #remove(mention) {
    const position = this.view.mentions.indexOf(mention);
    const mentions = this.view.mentions.toSpliced(position, 1);
    this.#change(mentions, null, say("didRemove", mention.text), mentions[position] ?? mentions.at(-1));
  }

  /** Enter adds the selection or, with none, opens the mention at the caret. */
  async #enter(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    this.followSelection();
    const { start, end } = this.#span ?? {};
    const under = start === end && this.view.mentions.find((mention) => mention.start <= start && start <= mention.end);
    if (!under) return this.#add();
    this.view.open(under);
    this.view.focus(under);
  }

  /** The selection replaces the mentions that it overlaps. It is linked among the rest, which are its context. */
  async #add() {
    const span = this.#span;
    if (!span || span.start === span.end) return announce(say("selectFirst"));
    const overlaps = (mention) => mention.start < span.end && span.start < mention.end;
    const others = () => this.view.mentions.filter((mention) => !overlaps(mention));
    const among = (item) => [...others(), item].sort((a, b) => a.start - b.start);
    announce(say("working"));
    const reply = await service.annotate(this.#text, among(span).map(({ start, end }) => ({ start, end })));
    if (!this.view.element.isConnected) return;
    this.#span = null;
    const added = { ...reply.documents[0].mentions.find(overlaps), edit: "added" };
    const replaced = this.view.mentions.filter(overlaps).map((mention) => mention.text);
    const message = say(replaced.length ? "didReplace" : "didAdd", added.text, replaced.join(", "));
    this.#change(among(added), added, message);
  }

  #controls(mention) {
    const button = (word, onclick) => el("button.button", { type: "button", onclick }, say(word));
    const actions = el(
      "div.buttons",
      {},
      mention.concepts.length > 0 && button("clearCode", () => this.#recode(mention, [])),
      button("remove", () => this.#remove(mention)),
    );
    const choice = (candidate, chosen) => this.#choice(mention, candidate, chosen);
    return [...explanation(mention, choice), ...this.#search(mention, choice), actions];
  }

  /** A button that picks the candidate, and one that joins it to the chosen concepts as a composite. */
  #choice(mention, candidate, chosen) {
    const { code, display, semantic_tag, model_written } = candidate; // Its score does not go with it.
    const pick = (kept) => () => this.#recode(mention, [...kept, { code, display, semantic_tag, model_written }]);
    const button = el("button.candidate", { type: "button", onclick: pick([]) }, candidateFacts(candidate, chosen));
    this.view.footnote(candidate);
    const title = say("combine", candidate.display ?? candidate.code);
    const join = el("button.join", { type: "button", title, ariaLabel: title, onclick: pick(mention.concepts) }, "+");
    join.disabled = chosen || !mention.concepts.length;
    return [button, join];
  }

  /** The query goes in a URL, so the field never starts with the note's words. */
  #search(mention, choice) {
    const label = say("searchLabel");
    const field = el("input", { ...PRIVATE, type: "search", required: true, placeholder: label, ariaLabel: label });
    const results = el("div.results");
    const find = reported(async (query) => {
      const concepts = await service.search(query);
      if (query !== field.value) return;
      results.replaceChildren(candidateList(mention, concepts, choice));
      results.scrollIntoView({ block: "nearest" });
      announce(say("results", concepts.length));
    });
    const onsubmit = (event) => {
      event.preventDefault();
      find(field.value);
    };
    return [el("form.search", { role: "search", onsubmit }, field, el("button.button", {}, say("search"))), results];
  }
}
