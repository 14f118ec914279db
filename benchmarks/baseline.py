"""The paper's two transformers in torch, for ``benchmarks.speed``, which runs this in a process of its own.

It reads {"texts": [...], "mentions": [...]} from a JSON file, and writes each stage's seconds to another. The weights
only stand in for the paper's, so the mentions are given. Candidate search, ranking and assertion are left out, and a
repeated mention is encoded once, all of which favours the baseline.
"""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
import torch
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer

_BATCH = 32
_SENTENCE_TOKENS = 512
_MENTION_TOKENS = 25


@torch.inference_mode()
def forward(model: Any, tokenizer: Any, texts: Sequence[str], longest: int) -> None:
    if not texts:
        return
    rows = sorted(tokenizer(list(texts), truncation=True, max_length=longest)["input_ids"], key=len)
    for start in range(0, len(rows), _BATCH):
        model(**tokenizer.pad({"input_ids": rows[start : start + _BATCH]}, return_tensors="pt"))


def main(name: str, threads: str, given: str, out: str) -> None:
    torch.set_num_threads(int(threads))
    work = json.loads(Path(given).read_bytes())
    nlp = spacy.blank("es")
    nlp.add_pipe("sentencizer")
    tokenizer = AutoTokenizer.from_pretrained(name)
    tagger = AutoModelForTokenClassification.from_pretrained(name, num_labels=3, dtype=torch.float32).eval()
    encoder = AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    for model in (tagger, encoder):
        forward(model, tokenizer, ["Una primera llamada."], _MENTION_TOKENS)

    start = time.perf_counter()
    sentences = [text for doc in nlp.pipe(work["texts"]) for sentence in doc.sents if (text := sentence.text.strip())]
    forward(tagger, tokenizer, sentences, _SENTENCE_TOKENS)
    tagged = time.perf_counter()
    forward(encoder, tokenizer, sorted(set(work["mentions"])), _MENTION_TOKENS)
    Path(out).write_text(json.dumps({"tagging": tagged - start, "encoding": time.perf_counter() - tagged}))


if __name__ == "__main__":
    main(*sys.argv[1:])
