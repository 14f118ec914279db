// The pieces of the view. Text only ever enters the page as text nodes. Needs words.js.
"use strict";

const KINDS = ["negated", "uncertain", "hypothetical", "historical", "family"];

/** An element from "tag.class.class", its properties and its children. A child that is false or null is left out. */
function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  if (classes.length) node.classList.add(...classes);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const kindsOf = (mention) => KINDS.filter((kind) => mention.assertion[kind]);
const codesOf = (mention) => mention.concepts.map((concept) => concept.code).join(" + ");
// Rounding never turns a probability into a certainty.
const percent = (share) => Math.min(share, 0.99).toLocaleString(language(), { style: "percent" });
const decimal = (score) => score.toLocaleString(language(), { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const chip = (kind) => el(`span.chip.${kind}`, {}, say(kind));
const unseen = (text) => el("span.unseen", {}, text);

function conceptName(concept) {
  const dagger = el("sup", { title: say("modelWritten") }, el("span", { ariaHidden: true }, "†"));
  dagger.append(unseen(` ${say("modelWritten")}`));
  return el("span.name", {}, concept.display ?? say("unnamed"), concept.model_written && dagger);
}

/** What a person did to the mention or, until then, how sure the machine is. */
function standing(mention) {
  if (mention.edit) return `✎ ${say(mention.edit)}`;
  return mention.concepts.length && mention.confidence !== null ? say("confidence", percent(mention.confidence)) : "";
}

/** A mention's line in the list. */
function summary(mention) {
  const kinds = kindsOf(mention).length ? kindsOf(mention) : ["affirmed"];
  const concepts = mention.concepts.map((concept) =>
    el("span.concept", {}, el("code", {}, concept.code), " ", conceptName(concept)),
  );
  return [
    el("span.words", {}, el("strong", { lang: "es" }, mention.text), " ", kinds.map(chip)),
    el("span.standing", {}, standing(mention)),
    el("span.concepts", {}, concepts.length ? concepts : el("em", {}, say("noCode"))),
  ];
}

/** The cues behind a mention's assertion. */
function reasons(mention) {
  const lines = mention.cues.map((cue) => el("p", {}, chip(cue.kind), " ", say("because", cue.text)));
  if (!lines.length) lines.push(el("p", {}, say("noCue")));
  if (!mention.concepts.length && !mention.edit && mention.candidates.length) lines.push(el("p", {}, say("abstained")));
  return el("div.reasons", {}, lines);
}

/** A candidate or a search result, and why it was found. */
function candidateFacts(candidate, chosen) {
  const { code, alias, score, semantic_tag: tag, found_by: searches = [] } = candidate;
  const ways = new Intl.ListFormat(language()).format(searches.map((search) => say(search)));
  const why = [alias && say("alias", alias), ways && say("foundBy", ways)].filter(Boolean).join(" ");
  const name = [el("code", {}, code), " ", conceptName(candidate), tag && el("span.muted", {}, ` (${say(tag)})`)];
  return [
    el("span.tick", { ariaHidden: true }, chosen && "✓"),
    el("span.concept", {}, name, chosen && unseen(` (${say("chosen")})`)),
    el("span.score", {}, score !== undefined && [unseen(` ${say("score")} `), decimal(score)]),
    el("span.why", {}, why),
  ];
}

/** The list of `candidates` for a mention. `row(candidate, chosen)` gives the content of each item. */
function candidateList(mention, candidates, row) {
  const chosen = (candidate) => mention.concepts.some((concept) => concept.code === candidate.code);
  const items = candidates.map((candidate) =>
    el(chosen(candidate) ? "li.chosen" : "li", {}, row(candidate, chosen(candidate))),
  );
  return el("ul.candidates", {}, items);
}

/** What an open mention shows: why it has its assertion, and its candidates. */
function explanation(mention, row = (candidate, chosen) => el("div.candidate", {}, candidateFacts(candidate, chosen))) {
  const others = mention.concepts.filter((concept) => !mention.candidates.some(({ code }) => code === concept.code));
  const candidates = [...others, ...mention.candidates];
  return [
    reasons(mention),
    el("p.columns", {}, el("span", {}, say("candidates")), el("span", { ariaHidden: true }, say("score"))),
    candidates.length ? candidateList(mention, candidates, row) : el("p.muted", {}, say("noCandidates")),
  ];
}
