// A review as the two files that `dolencia load` and `dolencia train ner` read.

const HEADER = ["filename", "mark", "label", "off0", "off1", "span", "code", "semantic_rel"];
const LABEL = "ENFERMEDAD";

/** A DisTEMIST links TSV and the note. Their name ends in a digest of the note, so that no two notes share one. */
export function correctionFiles(fileName, text, mentions) {
  const stem = fileName.replace(/\.[^.]*$/, "").normalize("NFD").replace(/\p{M}/gu, "");
  const id = `${stem.match(/\w+/g)?.join("-").slice(0, 80) ?? "nota"}-${digest(text)}`;
  const rows = mentions.map(({ start, end, text: span, concepts }, position) => {
    const code = concepts.map((concept) => concept.code).join("+") || "NOMAP";
    const relation = ["NOMAP", "EXACT"][concepts.length] ?? "COMPOSITE";
    return [id, `T${position + 1}`, LABEL, start, end, cell(span), code, relation];
  });
  if (!rows.length) rows.push([id, "T1", LABEL, 0, 0, "", "NOMAP", "NOMAP"]); // It says that the note has no mention.
  const table = [HEADER, ...rows].map((row) => `${row.join("\t")}\n`).join("");
  return [
    new File([table], `${id}.tsv`, { type: "text/tab-separated-values" }),
    new File([text], `${id}.txt`, { type: "text/plain" }),
  ];
}

/** One line of the same length. Cells are unquoted, but readers take an opening quotation mark for quoting. */
function cell(text) {
  const line = text.replace(/[\p{Cc}\u2028\u2029]/gu, " ");
  return line.startsWith('"') ? `"${line.replaceAll('"', '""')}"` : line;
}

/** 64-bit FNV-1a. Browsers offer their own digests only over HTTPS. */
function digest(text) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}
