"""Training, on a tiny encoder with random weights."""

# ruff: noqa: E402

import itertools
import json
import math
import random
import re
import shutil
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

torch = pytest.importorskip("torch", reason="the train extra is not installed", exc_type=ImportError)

import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from dolencia import Annotator
from dolencia.cli import main
from dolencia_core.runtime import GRAPH, SETTINGS, ExportedModel
from dolencia_core.training.compact import Compact, resumable_vocabulary
from dolencia_core.training.export import export
from dolencia_core.training.loop import Schedule
from linker.training.folds import fold_of, report_digest
from ner_model.labels import LABELS
from ner_model.training.examples import UNKNOWN, Example
from ner_model.training.network import TaggerNetwork, _log_partition

pytestmark = pytest.mark.train

DISEASES = {
    "gout": ["gota", "podagra"],
    "asthma": ["asma", "asma bronquial"],
    "kidney": ["insuficiencia renal", "fallo del riñón"],
    "pneumonia": ["neumonía", "pulmonía"],
}
NAMES = [(code, name) for code, names in DISEASES.items() for name in names]
SENTENCES = ["Tiene {} desde ayer. ", "Ingresa por {}. ", "La {} mejora con reposo. "]


def tiny_encoder(folder, kind):
    special = {f"{name}_token": f"[{name}]" for name in ("cls", "pad", "sep", "unk", "mask")}
    letters = [prefix + letter for prefix in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyzñíóTIL."]
    vocabulary = {piece: number for number, piece in enumerate([*special.values(), *letters])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[unk]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), initializer_range=0.1, **shape)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def tagger_network(base, out, layers=None):
    words = Counter(" ".join(SENTENCES).split())
    tokenizer = resumable_vocabulary(words, str, 300, out)
    return TaggerNetwork(Compact(str(base), layers, words, str, tokenizer), kinds=2), tokenizer


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("base"), "bert")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Twenty notes in brat, with the same mentions in a TSV, and a gazetteer from a Spanish spreadsheet."""
    folder, rng = tmp_path_factory.mktemp("corpus"), random.Random(1)
    rows = ["filename\tlabel\toff0\toff1\tspan\tcode\tsemantic_rel"]
    for note in range(20):
        text, spans = "", []
        for number in range(6):
            sentence, (code, name) = rng.choice(SENTENCES), rng.choice(NAMES)
            start = len(text) + sentence.index("{")
            text += sentence.format(name)
            spans.append(f"T{number}\tENFERMEDAD {start} {start + len(name)}\t{name}\n")
            rows.append(f"n{note}\tENFERMEDAD\t{start}\t{start + len(name)}\t{name}\t{code}\tEXACT")
        (folder / f"n{note}.txt").write_text(text, encoding="utf-8")
        (folder / f"n{note}.ann").write_text("".join(spans), encoding="utf-8")
    (folder / "links.tsv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    (folder / "terms.csv").write_text("\r\n".join(map(";".join, [("Code", "Term"), *NAMES])), encoding="utf-8-sig")
    return folder


@pytest.fixture(scope="module")
def train_ner(base, corpus):
    def run(out, *options, source=("--annotations", corpus)):
        settings = ["--base", base, "--vocabulary", 400, "--batch-pieces", 128, "--keep-mentions", "-o", out]
        arguments = ["train", "ner", *source, *settings, *options]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


LEARNING = ("--epochs", 8, "--rate", 0.01)


@pytest.fixture(scope="module")
def tagger(train_ner, tmp_path_factory):
    result = train_ner(out := tmp_path_factory.mktemp("tagger"), *LEARNING)
    assert result.exit_code == 0, result.output
    assert float(re.search(r"Development F1: (\d\.\d+)", result.stdout)[1]) > 0.9
    return out


def test_the_exported_tagger_serves_and_has_learned(cli, tagger):
    text = "Ingresa por insuficiencia renal. Tiene gota desde ayer."
    result = cli("annotate", "--ner", tagger, "--format", "jsonl", "--text", text)
    assert [mention["text"] for mention in json.loads(result.stdout)["mentions"]] == ["insuficiencia renal", "gota"]


def test_an_interrupted_run_from_a_tsv_resumes_to_the_same_model(train_ner, tagger, corpus, tmp_path, monkeypatch):
    source, factor = ("--annotations", corpus / "links.tsv", "--texts", corpus), Schedule.factor

    def interrupt_halfway(schedule, progress):
        if progress > 0.55:
            raise KeyboardInterrupt
        return factor(schedule, progress)

    with monkeypatch.context() as patch:
        patch.setattr(Schedule, "factor", interrupt_halfway)
        assert train_ner(tmp_path, *LEARNING, source=source).exit_code == 1
    assert not (tmp_path / GRAPH).exists()
    resumed = train_ner(tmp_path, *LEARNING, source=source)
    assert ("epoch 4/8" in resumed.stderr, "epoch 5/8" in resumed.stderr) == (False, True)
    assert (tmp_path / GRAPH).read_bytes() == (tagger / GRAPH).read_bytes()


def test_a_checkpoint_that_cannot_be_resumed_is_refused(train_ner, tagger, tmp_path):
    out = shutil.copytree(tagger, tmp_path / "out")
    assert "other data or settings" in train_ner(out, "--epochs", 9).stderr
    (out / "checkpoint.pt").write_bytes(b"cut short")
    assert "checkpoint.pt is damaged" in train_ner(out, *LEARNING).stderr
    (out / "checkpoint-tokenizer.json").unlink()
    assert "cannot be resumed without" in train_ner(out, *LEARNING).stderr
    assert (out / GRAPH).read_bytes() == (tagger / GRAPH).read_bytes()


def test_a_final_run_goes_on_from_an_earlier_one(train_ner, tagger, tmp_path):
    result = train_ner(tmp_path, "--start", tagger, "--final", "--epochs", 1, "--rate", 1e-6)
    assert (result.exit_code, "Development" in result.stdout) == (0, False)
    [mention] = Annotator.load(ner=str(tmp_path)).annotate("Ingresa por insuficiencia renal.").mentions
    assert mention.text == "insuficiencia renal"
    assert "another finished run" in train_ner(tagger, "--start", tagger).stderr


def test_a_grid_search_keeps_its_best_point_and_resumes(train_ner, tmp_path):
    fixed = ["--grid", "--rate", 0.01, "--schedule", "linear", "--warmup", 0, "--weight-decay", 0]
    result = train_ner(tmp_path, *fixed, "--epochs", 2)
    scores = json.loads((tmp_path / "grid.json").read_bytes())["scores"]
    assert list(scores) == ["label_smoothing=0.0", "label_smoothing=0.1"]
    assert f"F1: {max(scores.values()):.3f}" in result.stdout
    kept = ExportedModel(tmp_path, "tagger").settings["label_smoothing"]
    assert f"label_smoothing={kept}" == max(scores, key=scores.get)

    again = train_ner(tmp_path, *fixed, "--epochs", 2)
    assert (again.stdout, "epoch" in again.stderr) == (result.stdout, False)
    assert "other data or settings" in train_ner(tmp_path, *fixed, "--epochs", 3).stderr


def test_an_extra_corpus_may_be_held_out_whole(train_ner, corpus, tmp_path):
    (tmp_path / "ids").write_text("n0\n")
    options = ["--extra", corpus / "n0.ann", 1, "--texts", corpus, "--hold-out", tmp_path / "ids", "--epochs", 1]
    assert "Wrote the tagger" in train_ner(tmp_path / "out", *options).stdout


def test_mistakes_get_a_message(train_ner, corpus, tmp_path):
    (tmp_path / "ids").write_text("absent\n")
    (tmp_path / "tos.tsv").write_text("filename\tlabel\toff0\toff1\nn0\tSINTOMA\t0\t2\n")
    symptoms = ("--annotations", tmp_path / "tos.tsv", "--texts", corpus)
    assert "no ENFERMEDAD mention" in train_ner(tmp_path / "out", source=symptoms).stderr
    assert "Check the ids in --development" in train_ner(tmp_path / "out", "--development", tmp_path / "ids").stderr
    assert "Cannot load the base model" in train_ner(tmp_path / "out", "--base", corpus).stderr


def test_no_more_layers_are_kept_than_the_base_has(base, tmp_path):
    networks = [tagger_network(base, tmp_path, layers)[0] for layers in (1, 8)]
    assert [len(network.encoder.body.encoder.layer) for network in networks] == [1, 2]


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_fused_int8_export_agrees_with_the_network(tmp_path, kind):
    network, tokenizer = tagger_network(tiny_encoder(tmp_path / "base", kind), tmp_path)
    for table in (network.shapes, network.encoder.affixes):
        torch.nn.init.normal_(table.weight, std=0.05)
    inputs = [(torch.randint(4, 260, (1, size)), torch.randint(5, (1, size))) for size in (3, 7, 130)]
    expected = [network.eval()(*pair)[0].detach().numpy() for pair in inputs]
    export(network, network.encoder, ["ids", "shapes"], tokenizer, {"kind": "tagger"}, tmp_path)
    assert b"QAttention" in (tmp_path / GRAPH).read_bytes()
    exported = ExportedModel(tmp_path, "tagger")
    for (ids, shapes), scores in zip(inputs, expected, strict=True):
        found = exported(ids=ids[0].tolist(), shapes=shapes[0].tolist())
        assert np.linalg.norm(found - scores) < 0.05 * np.linalg.norm(scores)


@pytest.mark.parametrize(
    ("gold", "valid"),
    [
        ("OBES", "(O|S|BI*E)*"),
        ("S", "O|S"),
        ("IEO", "I*E(O|S|BI*E)*"),
        ("OSB", "(O|S|BI*E)*BI*"),
        ("II", "I*|I*E(O|S|BI*E)*BI*"),
    ],
)
def test_the_partition_sums_the_valid_paths_of_a_padded_window(gold, valid):
    scores = torch.randn(1, 6, 2, LABELS, generator=torch.Generator().manual_seed(1)).log_softmax(-1)
    labels = torch.full((1, 6, 2), UNKNOWN)
    labels[0, : len(gold), 0] = torch.tensor(["OBIES".index(label) for label in gold])
    total = sum(
        math.exp(sum(scores[0, word, 0, label].item() for word, label in enumerate(path)))
        for path in itertools.product(range(LABELS), repeat=len(gold))
        if re.fullmatch(valid, "".join("OBIES"[label] for label in path))
    )
    assert _log_partition(scores, labels)[0].tolist() == pytest.approx([math.log(total), 0], abs=1e-5)


def test_a_batch_not_annotated_for_diseases_has_a_finite_loss(base, tmp_path):
    network, _ = tagger_network(base, tmp_path)
    assert 0 < network.loss([Example([0, 9, 10, 1], [0] * 4, [1, 1], [(UNKNOWN, 0), (UNKNOWN, 4)])], 0.0).item() < 10


@pytest.fixture
def train_encoder(cli, base, corpus):
    data = ["--no-starter", "--gazetteer", corpus / "terms.csv", "--annotations", corpus / "links.tsv"]
    settings = ["--base", base, "--layers", 1, "--vocabulary", 400, "--dimensions", 16, "--rate", 0.01]
    return lambda out, *options: cli("train", "encoder", *data, *settings, "-o", out, *options)


def test_an_encoder_aligns_synonyms_has_blind_folds_and_builds_a_release(cli, train_encoder, tmp_path):
    out = tmp_path / "toy"
    assert train_encoder(out, "--epochs", 25, "--folds", 2).exit_code == 0
    reports = [f"n{note}" for note in range(20)]
    for folder, fold in [(out, None), (out / "folds/0", 0), (out / "folds/1", 1)]:
        seen = json.loads((folder / SETTINGS).read_bytes())["reports_seen"].split()
        assert set(seen) == {report_digest(report) for report in reports if fold_of(report, 2) != fold}

    rows = [("code", "term"), *((code, names[0]) for code, names in DISEASES.items())]
    (gazetteer := tmp_path / "first names.tsv").write_text("\n".join(map("\t".join, rows)), encoding="utf-8")
    assert cli("load", "--gazetteer", gazetteer, "--encoder", out, "--store", tmp_path / "store").exit_code == 0
    annotator = Annotator.load(tmp_path / "store")
    assert (annotator.release.manifest.encoder.model, annotator.release.manifest.encoder.dimensions) == ("toy", 16)
    links = annotator.link([names[1] for names in DISEASES.values()])
    assert [link.codes for link in links] == [(code,) for code in DISEASES]


def test_an_encoder_trained_anew_resumes_nothing_of_the_old_one(train_encoder, tmp_path):
    train_encoder(tmp_path / "old", "--epochs", 1)
    assert "Delete it" in train_encoder(tmp_path / "old", "--epochs", 2).stderr
    (tmp_path / "old/checkpoint.pt").unlink()
    for name in ("old", "new"):
        train_encoder(tmp_path / name, "--epochs", 2)
    assert (tmp_path / "old" / GRAPH).read_bytes() == (tmp_path / "new" / GRAPH).read_bytes()


def test_an_encoder_needs_concepts(cli, tmp_path):
    assert "no concepts to tell apart" in cli("train", "encoder", "--no-starter", "-o", tmp_path).stderr
