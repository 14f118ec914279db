import json
import os
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dolencia_core.errors import ModelError
from linker.encoder import load_encoder, quantise, reopen_encoder

torch = pytest.importorskip("torch", exc_type=ImportError)
transformers = pytest.importorskip("transformers")
constants = pytest.importorskip("huggingface_hub.constants")
pytestmark = pytest.mark.train

SAPBERT = "cambridgeltl/SapBERT-UMLS-2020AB-all-lang-from-XLMR"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DISEASES = [
    *("asma", "gota", "neumonía", "diabetes", "cáncer de pulmón", "insuficiencia renal", "hepatitis", "anemia"),
    *("obesidad", "migraña", "epilepsia", "fractura de cadera", "depresión", "cataratas", "tuberculosis"),
    *("infarto de miocardio", "sordera", "artritis", "psoriasis", "leucemia"),
]
TERMS = [*DISEASES, "asma " * 22 + "gota neumonía"]


@pytest.fixture
def folder(tmp_path):
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(DISEASES).split()])
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(tmp_path / "tiny")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), initializer_range=0.3, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


@pytest.fixture
def gazetteer(tmp_path):
    rows = "".join(f"D{number}\tes\t{term}\tdisorder\t1\n" for number, term in enumerate(DISEASES))
    (tmp_path / "gazetteer.tsv").write_text("code\tlanguage\tterm\tsemantic_tag\tmainterm\n" + rows, encoding="utf-8")
    return tmp_path / "gazetteer.tsv"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """The hub out of reach, and a cache of the test's own."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def pool_by(folder, **settings):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(settings))


def assert_like_transformers(encoder, folder, pool, tokens):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder)
    inputs = [tokenizer(term, truncation=True, max_length=tokens, return_tensors="pt") for term in TERMS]
    expected = quantise(np.array([pool(network(**own)[0][0].detach().numpy()) for own in inputs])).astype(int)
    assert np.abs(encoder.encode(TERMS) - expected).max() <= 1
    assert np.abs(encoder.encode_aliases(TERMS) - expected).max() <= 1


@pytest.mark.parametrize(
    ("settings", "pool", "tokens"),
    [
        ({}, lambda states: states[0], 25),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, lambda states: states.mean(axis=0), 64),
        ({"pooling_mode": "max"}, lambda states: states.max(axis=0), 64),
    ],
)
def test_it_pools_as_the_checkpoint_says(folder, settings, pool, tokens):
    if settings:
        pool_by(folder, **settings)
    assert_like_transformers(load_encoder(str(folder)), folder, pool, tokens)


def test_a_pooling_that_it_lacks_is_refused(folder):
    pool_by(folder, pooling_mode_cls_token=True, pooling_mode_mean_tokens=True)
    with pytest.raises(ModelError, match="pools by"):
        load_encoder(str(folder))


def test_sapbert_is_the_papers_checkpoint_and_stays_at_its_commit_offline(folder, empty_cache):
    repository, commit = empty_cache / f"models--{SAPBERT.replace('/', '--')}", "a" * 40
    shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)

    encoder = load_encoder("sapbert")
    assert (encoder.identity.model, encoder.identity.revision) == (SAPBERT, commit)
    assert load_encoder(SAPBERT).identity == encoder.identity
    encoder.save(saved := empty_cache / "saved")
    (repository / "refs/main").write_text("b" * 40)
    assert_like_transformers(reopen_encoder(encoder.identity, saved), folder, lambda states: states[0], 25)
    (repository / "snapshots" / commit / "tokenizer_config.json").unlink()
    with pytest.raises(ModelError, match="cannot be had"):
        reopen_encoder(encoder.identity, saved)


def test_a_vector_does_not_depend_on_its_batch_thread_or_normal_form(folder):
    encoder = load_encoder(str(folder))
    with ThreadPoolExecutor(16) as pool:
        alone = list(pool.map(lambda term: encoder.encode([unicodedata.normalize("NFD", term)]), TERMS * 4))
    assert np.array_equal(np.concatenate(alone), encoder.encode(TERMS * 4))
    assert encoder.encode([]).shape == encoder.encode_aliases([]).shape == (0, 32)
    assert encoder.encode(["", "\ud800"]).any(axis=1).all()


def test_a_release_outlives_the_models_folder(cli, folder, gazetteer, store_location):
    pool_by(folder, pooling_mode="mean")
    assert cli("load", "--gazetteer", gazetteer, "--encoder", folder, "--store", store_location).exit_code == 0
    shutil.rmtree(folder)
    [link] = json.loads(cli("link", "gota", "--format", "json", "--store", store_location).stdout)["terms"]
    assert (link["concepts"][0]["code"], link["confidence"]) == ("D1", None)


def test_a_changed_copy_is_refused(folder, tmp_path):
    encoder = load_encoder(str(folder))
    encoder.save(tmp_path / "copy")
    pool_by(tmp_path / "copy", pooling_mode="mean")
    with pytest.raises(ModelError, match="another encoder"):
        reopen_encoder(encoder.identity, tmp_path / "copy")


def test_a_model_that_cannot_be_had_says_so(folder, empty_cache):
    for model in ("sapbert", "./no/such/folder"):
        with pytest.raises(ModelError, match="cannot be had"):
            load_encoder(model)
    with pytest.raises(ModelError, match="holds no model"):
        load_encoder(str(folder.parent))
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="cannot open tiny"):
        load_encoder(str(folder))


def test_a_real_checkpoint_links_across_languages(cli, gazetteer, store_location):
    result = cli("load", "--gazetteer", gazetteer, "--encoder", MINILM, "--store", store_location)
    if "cannot be had" in result.output and os.environ.get("CI") != "true":
        pytest.skip(f"{MINILM} cannot be downloaded")
    assert result.exit_code == 0, result.output
    result = cli("link", "kidney failure", "lung cancer", "--format", "json", "--store", store_location)
    assert [link["concepts"][0]["code"] for link in json.loads(result.stdout)["terms"]] == ["D5", "D4"]
