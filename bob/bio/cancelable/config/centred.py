"""Subtract the mean of the database's training samples before protecting."""

from bob.bio.cancelable.pipeline import words

pipeline = words.change(globals(), "centred", option="centre")
