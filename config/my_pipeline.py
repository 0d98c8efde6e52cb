"""A protected pipeline in Python: `bob bio pipeline simple my_database.py my_pipeline.py`."""

from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.pipeline import protect_pipeline

# None, because the database holds embeddings. With an extractor, pass its PipelineSimple.
pipeline = protect_pipeline(None, BioHash(Key.from_seed(0), length=256), scenario="stolen")
