// Everything the view and the review page say, in Spanish and English.
"use strict";

const WORDS = {
  tagline: ["Enfermedades en texto clínico, con SNOMED CT", "Diseases in clinical text, with SNOMED CT"],
  provenance: ["Versión {0} · Etiquetador {1}", "Release {0} · Tagger {1}"],
  caution: ["Resultado automático: revíselo antes de usarlo.", "Automatic result: check it before you act on it."],
  note: ["Nota", "Note"],
  mentions: ["Menciones", "Mentions"],
  noMentions: ["Esta nota no tiene menciones.", "This note has no mentions."],
  noNotes: ["No hay ninguna nota.", "There are no notes."],
  failed: ["No se pudo anotar esta nota.", "This note could not be annotated."],
  affirmed: ["afirmada", "affirmed"],
  negated: ["negada", "negated"],
  uncertain: ["dudosa", "uncertain"],
  hypothetical: ["hipotética", "hypothetical"],
  historical: ["antecedente", "historical"],
  family: ["familiar", "family"],
  because: ["por «{0}»", "because of “{0}”"],
  noCue: ["No se halló nada que la niegue o la matice.", "Nothing was found that denies or qualifies it."],
  noCode: ["sin código", "no code"],
  unnamed: ["Concepto sin nombre", "Unnamed concept"],
  confidence: ["confianza {0}", "confidence {0}"],
  abstained: ["Ningún candidato alcanza la confianza mínima.", "No candidate reaches the minimum confidence."],
  candidates: ["Candidatos", "Candidates"],
  noCandidates: ["No hay candidatos.", "There are no candidates."],
  score: ["Puntuación", "Score"],
  chosen: ["elegido", "chosen"],
  disorder: ["trastorno", "disorder"],
  finding: ["hallazgo", "finding"],
  "morphologic abnormality": ["anomalía morfológica", "morphologic abnormality"],
  alias: ["coincide con «{0}»", "matches “{0}”"],
  ngram: ["grafía", "spelling"],
  dense: ["significado", "meaning"],
  lookup: ["anotaciones previas", "earlier annotations"],
  foundBy: ["por {0}", "by {0}"],
  modelWritten: [
    "Nombre redactado por un modelo; no es una descripción de SNOMED CT.",
    "Name written by a model; it is not a SNOMED CT description.",
  ],

  composeTitle: ["Revise una nota clínica", "Review a clinical note"],
  composeLabel: [
    "Pegue el texto, o suelte un archivo de texto en esta página.",
    "Paste its text, or drop a text file on this page.",
  ],
  privacy: [
    "La nota solo se envía a este servicio, que no la guarda. El navegador tampoco.",
    "The note goes only to this service, which does not keep it. Nor does the browser.",
  ],
  annotate: ["Anotar", "Annotate"],
  openFile: ["Abrir archivo…", "Open file…"],
  example: ["Probar con un ejemplo", "Try an example"],
  newNote: ["Nueva nota", "New note"],
  undo: ["Deshacer", "Undo"],
  export: ["Exportar correcciones", "Export corrections"],
  unsaved: ["Cambios sin exportar", "Changes not exported"],
  add: ["Añadir mención", "Add mention"],
  addHint: [
    "¿Falta una mención? Seleccione sus palabras, con el ratón o con Mayús y las flechas, y pulse Intro.",
    "Is a mention missing? Select its words, with the mouse or with Shift and the arrows, and press Enter.",
  ],
  selectFirst: ["Seleccione antes las palabras en la nota.", "Select the words in the note first."],
  combine: ["Sumar {0} al código elegido", "Add {0} to the chosen code"],
  search: ["Buscar", "Search"],
  searchLabel: ["Buscar otro concepto, por nombre o código", "Search for another concept, by name or code"],
  results: ["Conceptos encontrados: {0}", "Concepts found: {0}"],
  clearCode: ["Dejar sin código", "Leave without a code"],
  remove: ["Quitar mención", "Remove mention"],
  corrected: ["corregida", "corrected"],
  added: ["añadida", "added"],
  working: ["Anotando…", "Annotating…"],
  found: ["Menciones encontradas: {0}.", "Mentions found: {0}."],
  didCode: ["«{0}»: {1}.", "“{0}”: {1}."],
  didAdd: ["Se añadió «{0}».", "Added “{0}”."],
  didReplace: ["«{0}» sustituye a «{1}».", "“{0}” replaces “{1}”."],
  didRemove: ["Se quitó «{0}».", "Removed “{0}”."],
  didUndo: ["Se deshizo el último cambio.", "The last change was undone."],
  didExport: ["Se exportaron todas las menciones y la nota.", "All the mentions and the note were exported."],
  bothFiles: ["Son dos archivos. Si falta uno, descárguelo:", "There are two files. If one is missing, download it:"],
  discard: ["Hay correcciones sin exportar. ¿Descartarlas?", "Some corrections are not exported. Discard them?"],
  keyTitle: ["Clave del servicio", "Service key"],
  keyLabel: [
    "Este servicio pide una clave. Se olvida al cerrar o recargar la página.",
    "This service needs a key. It is forgotten when you close or reload the page.",
  ],
  keyWrong: ["La clave no es correcta.", "That key is not right."],
  proceed: ["Continuar", "Continue"],
  cancel: ["Cancelar", "Cancel"],
  keyNeeded: ["Sin la clave no se puede usar el servicio.", "The service cannot be used without its key."],
  empty: ["La nota está vacía. Pegue un texto o abra un archivo.", "The note is empty. Paste a text or open a file."],
  oneFile: ["Suelte un solo archivo cada vez.", "Drop one file at a time."],
  unreachable: [
    "El servicio no responde. Nada se ha perdido: inténtelo de nuevo.",
    "The service does not answer. Nothing is lost: try again.",
  ],
  busy: ["El servicio está ocupado. Inténtelo de nuevo en un momento.", "The service is busy. Try again shortly."],
  refused: ["El servicio no pudo atender la petición. {0}", "The service could not do that. {0}"],
};

const LANGUAGES = ["es", "en"];
const language = () => document.documentElement.lang;

/** The words for `key` in the page's language, with `values` in place of {0} and {1}. */
function say(key, ...values) {
  const words = WORDS[key]?.[LANGUAGES.indexOf(language())] ?? key;
  return words.replace(/\{(\d)\}/g, (_, index) => values[index]);
}

/** Start in the browser's language, and wire the buttons that switch. `redraw` follows each choice. */
function offerLanguages(redraw) {
  const buttons = document.querySelectorAll(".languages button");
  const speak = (chosen) => {
    document.documentElement.lang = chosen;
    for (const button of buttons) button.ariaPressed = button.lang === chosen;
    for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
    redraw();
  };
  for (const button of buttons) button.onclick = () => speak(button.lang);
  speak(navigator.languages.map((tag) => tag.slice(0, 2)).find((tag) => LANGUAGES.includes(tag)) ?? "es");
}
