"""Put each sample under a key of its own, to measure unlinkability."""

from bob.bio.cancelable.pipeline import words

pipeline = words.change(globals(), "per-sample-keys", scenario="per-sample")
