import sys

import pytest


@pytest.mark.parametrize("command", ["annotate --text gota --ner some/tagger", "load --starter --encoder sapbert"])
def test_a_hub_model_without_the_train_extra_says_what_to_install(cli, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "torch", None)
    for module in ("dolencia_core.hub", "ner_model.hub", "linker.hub_encoder"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    result = cli(*command.split())
    assert result.exit_code == 1
    assert "pip install '.[train]'" in result.stderr
