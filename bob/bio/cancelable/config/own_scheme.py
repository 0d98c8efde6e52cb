"""Protect with the scheme that an earlier file defines, or names in `scheme`."""

from bob.bio.cancelable.pipeline import words

pipeline = words.add_own_scheme(globals())
