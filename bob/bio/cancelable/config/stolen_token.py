"""Put every sample under one key."""

from bob.bio.cancelable.pipeline import words

pipeline = words.change(globals(), "stolen-token", scenario="stolen")
