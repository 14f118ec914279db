"""Saves a tiny release as each store holds it: ``python -m tests.linker.stores.saved.make ELASTICSEARCH_URL``.

Run it once for each new format. The older folders stay as they are, since later versions must keep reading them.
"""

import gzip
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from dolencia_core.records import Annotation
from dolencia_core.terminology import Source
from dolencia_core.text import normalise
from linker.building.load import load
from linker.bundled import STARTER_TSV
from linker.release_files import FORMAT
from linker.stores import open_store
from linker.stores.elastic.cluster import Cluster
from linker.stores.elastic.settings import Settings
from loaders.starter import read_starter

DISEASES = ("asma", "neumonía", "diabetes mellitus", "anemia", "migraña")
DIMENSIONS = 32


def write_encoder(folder, names):
    """A stand-in: the mean of random vectors, one for each word piece."""
    tokenizer = Tokenizer(models.BPE(unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.train_from_iterator(map(normalise, names), trainers.BpeTrainer(vocab_size=300, special_tokens=["?"]))
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    table = np.random.default_rng(0).normal(size=(300, DIMENSIONS)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "ids"], ["pieces"]),
            helper.make_node("ReduceMean", ["pieces"], ["vector"], axes=[1], keepdims=0),
        ],
        "stand-in",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "length"])],
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, [1, DIMENSIONS])],
        [numpy_helper.from_array(table, "table")],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
    (folder / "dolencia.json").write_text(json.dumps({"kind": "encoder", "name": "stand-in", "dimensions": DIMENSIONS}))


def dump_indices(url, release):
    """What the store sends to the cluster. Documents are noted on their way, since it keeps some fields unreadable."""
    os.environ["DOLENCIA_ES_PREFIX"] = "saved"
    store, cluster = open_store(url), Cluster(Settings.read(url))
    with patch.object(Cluster, "bulk", autospec=True, side_effect=Cluster.bulk) as bulk:
        store.publish(release)
    store.activate("saved")
    indices = cluster.read(lambda client: client.indices.get(index="saved-*-saved-*")).body
    for index, body in indices.items():
        body["settings"] = {"analysis": body["settings"]["index"].get("analysis", {})}
        body["documents"] = [item for call in bulk.call_args_list if call.args[1] == index for item in call.args[2]]
    cluster.write(lambda client: client.indices.delete(index=[*indices, "saved-lock"]))
    return indices


if __name__ == "__main__":
    (out := Path(__file__).parent / f"format-{FORMAT}").mkdir()
    starter = read_starter(STARTER_TSV).entries
    entries = [entry for entry in starter if entry.display.text in DISEASES]
    asthma = next(entry.code for entry in entries if entry.display.text == "asma")
    with tempfile.TemporaryDirectory() as encoder:
        write_encoder(Path(encoder), [name.text for entry in starter for name in entry.names])
        annotations = {"ward": [Annotation("n1", 0, 13, "pitos de Rosa", codes=(asthma,))]}
        embedded = open_store(out / "embedded")
        load(embedded, [Source("tiny", "starter", entries)], annotations, encoder=encoder, name="saved")
    shutil.rmtree(out / "embedded/dolencia-work")
    (out / "embedded/dolencia-lock").unlink(missing_ok=True)
    with embedded.files("saved") as release:
        dumped = json.dumps(dump_indices(sys.argv[1], release))
    (out / "elasticsearch.json.gz").write_bytes(gzip.compress(dumped.encode(), mtime=0))
