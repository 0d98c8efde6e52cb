"""Package discovery; the metadata is in pyproject.toml."""

from setuptools import find_namespace_packages, setup

# `bob` and `bob.bio` belong to Bob itself. Shipping an __init__.py for either would
# overwrite Bob's copy on installation and delete it on removal.
setup(packages=find_namespace_packages(include=["bob.bio.cancelable*"], exclude=["*.__pycache__"]))
