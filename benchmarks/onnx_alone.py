"""Only encode a file's distinct texts, in batches of equal length: FOLDER WEIGHTS FILE.tsv."""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np
from inputs import read_rows
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

BATCH = 32

folder, weights, file = map(Path, sys.argv[1:])
session = InferenceSession(str(folder / weights))
tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
texts = list({text: None for _, text in read_rows(file)})
encoded = sorted((each.ids for each in tokenizer.encode_batch(texts, padding=None)), key=len)
for _, group in groupby(encoded, len):
    rows = np.array(list(group), dtype=np.int64)
    for ids in np.split(rows, range(BATCH, len(rows), BATCH)):
        session.run(
            None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        )
