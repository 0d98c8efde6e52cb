"""Keep the extractor's unprotected output on disk, for the next run."""

from bob.bio.cancelable.pipeline import words

pipeline = words.change(globals(), "cache-embeddings", cache=words.cache_folder())
