"""Protect with SWG, each subject under a key of their own."""

from bob.bio.cancelable.pipeline import words

pipeline = words.add_scheme(globals(), "swg")
