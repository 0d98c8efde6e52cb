"""Stored embeddings: `bob bio pipeline simple my_database.py biohash stolen-token`."""

from bob.bio.cancelable.database import EmbeddingDatabase
from bob.bio.cancelable.synthetic import population

# For your own data: EmbeddingDatabase("embeddings.npz")
database = EmbeddingDatabase(population("synthetic-small"))
