"""Word vectors from WordLlama's token table. A text's vector is a weighted sum of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from newsweave_models.arrays import Floats


class WordVectors:
    """`word_vectors` gives the one that a process needs."""

    dimensions = 256

    def __init__(self) -> None:
        # The files come in WordLlama's wheel. Importing it is slow, and reconfigures logging.
        package = distribution("wordllama")
        weights = package.locate_file("wordllama/weights/l2_supercat_256.safetensors")
        tokens = package.locate_file("wordllama/tokenizers/l2_supercat_tokenizer_config.json")
        self._table = load_file(str(weights))["embedding.weight"]
        self._tokenizer = Tokenizer.from_file(str(tokens))

    def of(self, words: Sequence[str]) -> Floats:
        """One row a word. Its length says how much the word carries.

        The table is case-sensitive and headlines are not, so each word is the mean of its
        lower-case and capitalised forms.
        """
        encode = self._tokenizer.encode
        tokens = [encode(f"{word} {word.title()}", add_special_tokens=False).ids for word in words]
        # Words with as many tokens are summed together.
        alike = defaultdict(list)
        for row, ids in enumerate(tokens):
            alike[len(ids)].append(row)
        sums = np.zeros((len(words), self.dimensions), np.float32)
        for rows in alike.values():
            sums[rows] = self._table[[tokens[row] for row in rows]].sum(axis=1, dtype=np.float32)
        return sums / np.float32(2)


@cache
def word_vectors() -> WordVectors:
    return WordVectors()
