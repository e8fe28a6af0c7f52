"""The vectors of the sentence-transformers library, for a Python that has it.

It reads a JSON list of [folder, prompt, texts], and writes a list of unit vectors for each. An
empty prompt leaves that to the model's files.
"""

import json
import sys

from sentence_transformers import SentenceTransformer

answers = [
    SentenceTransformer(folder).encode(texts, prompt=prompt or None, normalize_embeddings=True)
    for folder, prompt, texts in json.load(sys.stdin)
]
json.dump([vectors.tolist() for vectors in answers], sys.stdout)
