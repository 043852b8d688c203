"""How `make docs` builds the site.

Its source is the whole repository, so that a relative link means the same there as on GitHub.
"""

import sys
from pathlib import Path

import numpy.typing
from pygments.lexers.special import TextLexer

import adaptive_bias

# Spelled out, this alias would fill three lines of a parameter's description.
numpy.typing.ArrayLike = type("ArrayLike", (), {"__module__": "numpy.typing"})

sys.path.insert(0, str(Path(__file__).parent / "_site"))

project = "adaptive-bias"
author = "the adaptive-bias authors"
version = release = adaptive_bias.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "api_reference",
    "navigation",
]
root_doc = "README"
include_patterns = [
    "README.md",
    "CONTRIBUTING.md",
    "CHANGELOG.md",
    "docs/**",
    "plugins/*/README.md",
]
exclude_patterns = [".*", "site"]

myst_heading_anchors = 4
smartquotes_action = "D"  # Dashes only.
highlight_language = "text"

default_role = "py:obj"
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"adaptive-bias {version}"
html_static_path = ["_site/static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_domain_indices = False
html_show_copyright = False
html_show_search_summary = False  # Excerpts are fetched, which a page opened from disk cannot do.
html_use_index = False


def setup(app):
    app.add_lexer("csv", TextLexer)  # GitHub knows this language, and Pygments does not.
