import shutil

import pytest

from dolencia_core.errors import ModelError
from dolencia_core.runtime import GRAPH, MODEL_FILES, SETTINGS, ExportedModel, fingerprint
from linker.bundled import ENCODER


def test_a_model_gives_one_output_for_one_sequence():
    model = ExportedModel(ENCODER, "encoder")
    assert model(ids=model.tokenizer.encode("gota").ids).shape == (model.settings["dimensions"],)
    assert fingerprint(ENCODER) == model.settings["fingerprint"]


def test_a_model_of_another_kind_is_refused():
    with pytest.raises(ModelError, match="of the kind 'encoder'"):
        ExportedModel(ENCODER, "tagger")


@pytest.mark.parametrize(("name", "content"), [(GRAPH, b"cut"), (SETTINGS, b"{}"), *((n, None) for n in MODEL_FILES)])
def test_a_damaged_model_is_named(tmp_path, name, content):
    folder = shutil.copytree(ENCODER, tmp_path / "model")
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(ModelError, match="model is missing or damaged"):
        ExportedModel(folder, "encoder")
