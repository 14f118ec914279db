import json
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from dolencia_core.errors import ModelError
from ner_model.tagger import load_tagger

torch = pytest.importorskip("torch", exc_type=ImportError)
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.train

WORDS = "Tiene y sin fiebre . diabetes mellitus neumonía asma"
TAGS = {"diabetes": 1, "mellitus": 2, "neumonía": 1, "asma": 1}


def word_pieces():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.replace("diabetes", "diab ##etes").split()]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    return transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False), transformers.BertConfig


def byte_level():
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"], initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    learner.train_from_iterator([WORDS], trainer)
    learned = json.loads(learner.to_str())["model"]
    tokenizer = transformers.RobertaTokenizer(vocab=learned["vocab"], merges=list(map(tuple, learned["merges"])))
    return tokenizer, transformers.RobertaConfig


def save_tagger(folder, family=word_pieces, **labels):
    """A network of no layers whose embedding of a word's first piece is its label, in a window of 32 positions."""
    tokenizer, configure = family()
    config = configure(
        vocab_size=len(tokenizer), hidden_size=3, num_hidden_layers=0, num_attention_heads=1, max_position_embeddings=32
    )
    config.id2label = {0: "O", 1: "B-ENFERMEDAD", 2: "I-ENFERMEDAD"}
    network = transformers.AutoModelForTokenClassification.from_config(config)
    tags = torch.zeros(len(tokenizer), dtype=torch.long)
    for word, tag in TAGS.items():
        tags[tokenizer.encode(" " + word)[1]] = tag
    network.base_model.embeddings.word_embeddings.weight.data = 10 * torch.eye(3)[tags]
    network.classifier.weight.data = 8 * torch.eye(3)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | labels))
    return str(folder)


@pytest.fixture(scope="module", params=[word_pieces, byte_level])
def tagger(request, tmp_path_factory):
    return load_tagger(save_tagger(tmp_path_factory.mktemp("tagger"), request.param))


def found(tagger, text):
    return [text[span.start : span.end] for span in tagger.tag(text)]


def test_it_finds_mentions_at_their_offsets(tagger):
    decomposed = unicodedata.normalize("NFD", "neumonía")
    text = f"diabetes mellitus 😀 \ud800 \x00 \ufffd y {decomposed}.asma"
    assert found(tagger, text) == ["diabetes mellitus", decomposed, "asma"]


def test_a_line_break_ends_a_mention(tagger):
    assert found(tagger, "diabetes\r\nasma\nneumonía") == ["diabetes", "asma", "neumonía"]


def test_text_past_the_window_is_read(tagger):
    assert found(tagger, "y diabetes mellitus " * 40 + "x" * 500 + " asma") == ["diabetes mellitus"] * 40 + ["asma"]


def test_threads_share_it(tagger):
    texts = [f"{'sin fiebre ' * size}Tiene asma" for size in range(32)]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(tagger.tag, texts)) == list(map(tagger.tag, texts))


def test_annotate_serves_a_tagger_whose_names_are_only_in_label2id(cli, tmp_path):
    unnamed = {number: f"LABEL_{number}" for number in range(3)}
    folder = save_tagger(tmp_path, id2label=unnamed, label2id={"O": 0, "B": 1, "I": 2})
    result = cli("annotate", "--ner", folder, "--text", "Tiene diabetes mellitus.", "--format", "tsv")
    assert result.stdout.splitlines()[1].split("\t")[3:] == ["6", "23", "diabetes mellitus", "73211009"]


def test_a_type_is_chosen_after_the_name(tmp_path):
    folder = save_tagger(tmp_path / "mine", id2label={0: "O", 1: "B-PER", 2: "B-LOC"})
    tagger = load_tagger(folder + "#LOC")
    assert found(tagger, "diabetes mellitus") == ["mellitus"]
    assert tagger.name.startswith("mine#LOC@")


def test_a_checkpoint_with_no_trained_head_is_refused(tmp_path):
    transformers.AutoModel.from_pretrained(save_tagger(tmp_path / "tagger")).save_pretrained(tmp_path / "base")
    with pytest.raises(ModelError, match="no tokenizer files"):
        load_tagger(str(tmp_path / "base"))
    word_pieces()[0].save_pretrained(tmp_path / "base")
    with pytest.raises(ModelError, match="lacks the weights classifier"):
        load_tagger(str(tmp_path / "base"))


@pytest.mark.slow
def test_a_real_checkpoint_tags_the_chosen_type():
    tagger = load_tagger("dslim/bert-base-NER#PER")
    assert found(tagger, "Gregorio Marañón worked in Madrid.\nHe met Marie Curie.") == [
        "Gregorio Marañón",
        "Marie Curie",
    ]
