"""A hub encoder with fewer layers and a vocabulary learned from the training text."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers import logging as transformers_logging

from dolencia_core.errors import InputError, ModelError

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SPECIAL = ["<open>", "<close>", "<pad>", "<mask>"]


def resumable_vocabulary(words: Mapping[str, int], spell: Callable[[str], str], size: int, out: Path) -> Tokenizer:
    """Byte-level pieces, so that no word is ever unknown. Common clinical words become one piece.

    It is saved with the checkpoint in ``out``: learning it again could number the pieces differently.
    """
    saved = out / "checkpoint-tokenizer.json"
    if (checkpoint := out / "checkpoint.pt").exists():
        if not saved.exists():
            raise InputError(f"{checkpoint} cannot be resumed without {saved.name}. Delete it, or name another output.")
        return Tokenizer.from_file(str(saved))
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=_SPECIAL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(
        (" ".join([spell(word)] * min(count, 1000)) for word, count in words.items()), trainer
    )
    out.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(saved))
    return tokenizer


class Compact(nn.Module):
    """The first ``layers`` layers of a hub encoder, reading a new vocabulary.

    A new piece starts from the embeddings of the old pieces that covered the same letters. Pieces with the same affix
    ("-itis", "hepato-") share part of their embedding while training; ``freeze`` adds that part into one table.
    """

    affix_ids: Tensor

    def __init__(
        self, base: str, layers: int | None, words: Mapping[str, int], spell: Callable[[str], str], tokenizer: Tokenizer
    ) -> None:
        super().__init__()
        transformers_logging.set_verbosity_error()  # It would list every weight of the layers left out.
        try:
            available = AutoConfig.from_pretrained(base).num_hidden_layers
            cut: dict[str, Any] = {"num_hidden_layers": layers} if layers and layers < available else {}
            self.body = AutoModel.from_pretrained(base, attn_implementation="eager", dtype=torch.float32, **cut)
            old_tokenizer = AutoTokenizer.from_pretrained(base)
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot load the base model {base!r}. Name a hub encoder or its folder.") from error
        for module in self.body.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0  # On a CPU it takes a quarter of the time. Noise on the inputs does its job.
        table = _transfer(self.body.get_input_embeddings().weight.detach(), old_tokenizer, tokenizer, words, spell)
        self.body.set_input_embeddings(nn.Embedding(1, table.shape[1]))
        self.depth: int = table.shape[1]
        self.pieces: nn.Module = nn.Embedding.from_pretrained(table, freeze=False)
        self.register_buffer("affix_ids", _affix_ids(tokenizer))
        self.affixes: nn.Embedding | None = nn.Embedding(int(self.affix_ids.max()) + 1, table.shape[1], padding_idx=0)
        nn.init.zeros_(self.affixes.weight)

    @property
    def width(self) -> int:
        return int(self.body.config.hidden_size)

    def embed(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.pieces(ids)
        return vectors if self.affixes is None else vectors + self.affixes(self.affix_ids[ids]).sum(-2)

    def forward(self, vectors: Tensor, mask: Tensor | None = None) -> Tensor:
        hidden: Tensor = self.body(inputs_embeds=vectors, attention_mask=mask).last_hidden_state
        return hidden

    @torch.no_grad()
    def freeze(self, table: Callable[[Tensor], nn.Module]) -> None:
        self.pieces = table(self.embed(torch.arange(len(self.affix_ids))))
        self.affixes = None


def _transfer(
    old_table: Tensor, old: Any, new: Tokenizer, words: Mapping[str, int], spell: Callable[[str], str]
) -> Tensor:
    surfaces = [word for word in words if len(spell(word)) == len(word)]
    old_words = old(surfaces, add_special_tokens=False, return_offsets_mapping=True)
    new_words = new.encode_batch([spell(word) for word in surfaces])
    shares: dict[tuple[int, int], float] = {
        (index, token or 0): 1.0
        for index, token in enumerate([old.cls_token_id, old.sep_token_id, old.pad_token_id, old.mask_token_id])
    }
    spellings = zip(surfaces, old_words["input_ids"], old_words["offset_mapping"], new_words, strict=True)
    for word, ids, offsets, spelled in spellings:
        for piece, (start, end) in zip(spelled.ids, spelled.offsets, strict=True):
            for old_piece, (old_start, old_end) in zip(ids, offsets, strict=True):
                if (overlap := min(end, old_end) - max(start, old_start)) > 0:
                    weight = words[word] * overlap * overlap / (old_end - old_start)
                    shares[piece, old_piece] = shares.get((piece, old_piece), 0.0) + weight
    rows, columns = torch.tensor(list(shares)).T
    weights = torch.tensor(list(shares.values()))
    table = torch.zeros(new.get_vocab_size(), old_table.shape[1]).index_add(
        0, rows, old_table[columns] * weights[:, None]
    )
    table[table.norm(dim=1) == 0] = old_table.mean(0)
    length: Tensor = old_table[columns].norm(dim=1).mean()
    return nn.functional.normalize(table, dim=1) * length


def _affix_ids(tokenizer: Tokenizer) -> Tensor:
    pieces = [tokenizer.id_to_token(index) or "" for index in range(tokenizer.get_vocab_size())]
    affixes = [[f"-{piece[-3:]}", f"-{piece[-5:]}", f"{piece[:5]}-", f"{piece[:7]}-"] for piece in pieces]
    counts = Counter(affix for row in affixes for affix in set(row))
    index = {affix: number for number, affix in enumerate(sorted(a for a, n in counts.items() if n >= 3), 1)}
    return torch.tensor([[index.get(affix, 0) for affix in row] for row in affixes])
