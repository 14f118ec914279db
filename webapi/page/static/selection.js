// Selecting words in a note, with the mouse or the keyboard.

/** Properties that keep a field's text from spelling, writing and autofill services. */
export const PRIVATE = { spellcheck: false, autocomplete: "off", autocorrect: false, writingSuggestions: "false" };

/** Give the note a caret, which browsers show only in what is editable, and refuse every edit. */
export function giveCaret(view, describedBy) {
  const { note } = view;
  Object.assign(note, PRIVATE, { contentEditable: true, inputMode: "none" });
  Object.assign(note, { role: "textbox", ariaReadOnly: true, ariaMultiLine: true });
  note.setAttribute("aria-describedby", describedBy);
  note.dataset.gramm = "false";
  note.onbeforeinput = (event) => event.preventDefault();
  note.oninput = () => view.show(); // A dead key's accent cannot be refused, only drawn over.
}

/** The selected part of the note, in code points and without white space at its ends; null if it is elsewhere. */
export function selectedSpan({ note, points }) {
  const selection = getSelection();
  if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode(note)) return null;
  const range = selection.getRangeAt(0);
  const offset = (node, within) => {
    const before = new Range();
    before.setStart(note, 0);
    before.setEnd(node, within);
    return Math.min(points.length, Array.from(before.toString()).length);
  };
  let start = offset(range.startContainer, range.startOffset);
  let end = offset(range.endContainer, range.endOffset);
  while (start < end && /\s/.test(points[start])) start++;
  while (start < end && /\s/.test(points[end - 1])) end--;
  return { start, end };
}
