"""Sphinx settings."""

from importlib.metadata import version as installed_version

project = "bob.bio.cancelable"
copyright = "2027, the bob.bio.cancelable developers"
release = version = installed_version(project)
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon"]
autodoc_member_order = "bysource"
autodoc_mock_imports = ["cv2", "safetensors", "timm", "torch", "torchvision"]
autodoc_typehints = "none"
napoleon_use_ivar = True
exclude_patterns = ["_build"]
html_theme_options = {"page_width": "1100px"}
