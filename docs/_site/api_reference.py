"""Writes docs/api/ from the public names, and fails the build if one is left undocumented."""

import enum
import importlib
import inspect
import shutil
import textwrap
from pathlib import Path

from sphinx.pycode import ModuleAnalyzer
from sphinx.util import logging

import adaptive_bias as ab
from adaptive_bias.report.result import Result

logger = logging.getLogger(__name__)

TITLES = [
    "Experiments",
    "Samplers",
    "Stopping rules",
    "Choosers and rewinders",
    "Arms",
    "Planning",
    "Logs and analysis",
    "Writing rules",
    "Verification",
    "Errors",
]
# A name of the top level goes on the page of the first of these that it is a subclass of...
PAGE_OF_BASE = {
    ab.Sampler: "Samplers",
    ab.StoppingRule: "Stopping rules",
    ab.Chooser: "Choosers and rewinders",
    ab.Rewinder: "Choosers and rewinders",
    ab.Arm: "Arms",
}
# ...or else on the page of its package.
PAGE_OF_PACKAGE = {
    "experiment": "Experiments",
    "experiment_files": "Experiments",
    "saved_results": "Experiments",
    "theory": "Experiments",
    "report": "Experiments",
    "planning": "Planning",
    "engine": "Planning",
    "analysis": "Logs and analysis",
    "logs": "Logs and analysis",
    "arms": "Arms",
    "rules": "Writing rules",
    "randomness": "Writing rules",
    "registry": "Writing rules",
    "verification": "Verification",
    "errors": "Errors",
}
MODULES = ["results", "bounds", "estimators", "tails", "testing"]
UNLISTED = ["__version__"]


def _module(name):
    return getattr(ab, name, None) or importlib.import_module(f"adaptive_bias.{name}")


def _page_of(name, value):
    if name == "hookimpl":  # An object of pluggy's.
        return "Writing rules"
    if value is ab.Design:
        return "Experiments"
    if inspect.isclass(value):
        for base, page in PAGE_OF_BASE.items():
            if issubclass(value, base):
                return "Writing rules" if inspect.isabstract(value) and base is not ab.Arm else page
    return PAGE_OF_PACKAGE[value.__module__.split(".")[1]]


def _docstring(name, value):
    """Its own docstring: not a parent's, nor that of the class of which it is an instance."""
    if name == "hookimpl":
        found = ModuleAnalyzer.for_module("adaptive_bias.registry.hooks").find_attr_docs()
        return "\n".join(found.get(("", name), []))
    return value.__doc__


def _entry(name, value):
    if inspect.isfunction(value):
        return f".. autofunction:: {name}\n"
    if not inspect.isclass(value):
        return f".. data:: {name}\n\n{textwrap.indent(_docstring(name, value), '   ')}\n"
    options = ["members"]
    if issubclass(value, ab.Rule | ab.Arm | ab.Estimator | ab.tails.Tail | Exception):
        # A built-in only fills in the methods that its base class documents.
        is_base = inspect.isabstract(value) or value is ab.Rule
        options = ["show-inheritance", *(options if is_base else [])]
    elif issubclass(value, enum.Enum):
        options += ["undoc-members"]
    else:
        options += ["undoc-members", "inherited-members: object, tuple"]
    lines = (f"   :{option}" + ("" if ":" in option else ":") for option in options)
    return "\n".join([f".. autoclass:: {name}", *lines, ""])


def _page(title, module, members, introduction=""):
    return "\n".join(
        [
            f"{title}\n{'=' * len(title)}\n",
            f".. currentmodule:: {module}\n",
            f"{introduction}\n",
            ".. autosummary::\n   :nosignatures:\n",
            *(
                f"   {name}"
                for name, value in members.items()
                if inspect.isroutine(value) or inspect.isclass(value)
            ),
            "",
            *(_entry(name, value) for name, value in members.items()),
        ]
    )


def _members(module):
    return {name: getattr(module, name) for name in module.__all__ if name not in UNLISTED}


def api_pages():
    """Each page's name and text, in the order of the menu."""
    by_title = {title: {} for title in TITLES}
    for name, value in _members(ab).items():
        if name not in MODULES:
            by_title[_page_of(name, value)][name] = value
    pages = {
        title.lower().replace(" ", "-"): _page(title, ab.__name__, members)
        for title, members in by_title.items()
    }
    for name in MODULES:
        module = _module(name)
        pages[name] = _page(
            f"adaptive_bias.{name}", module.__name__, _members(module), module.__doc__
        )
    return pages


def _write_pages(app):
    folder = Path(app.confdir) / "api"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in api_pages().items():
        (folder / f"{name}.rst").write_text(text, encoding="utf-8")


def _keep_colons(app, what, name, value, options, lines):
    """Napoleon takes all before a colon in an attribute's first line as its type. Give it none."""
    if what in {"attribute", "property"} and lines and lines[0]:
        lines[0] = f": {lines[0]}"


def _tidy_signature(app, what, name, value, options, signature, returns):
    if what == "class" and issubclass(value, Result | enum.Enum):  # Users do not build these.
        return "", None
    if signature and "NOTHING" in signature:  # How attrs marks a default that a factory makes.
        return signature.replace("=NOTHING", "=..."), returns
    return None


def _show_public_base(app, name, value, options, bases):
    public = [member for module in (ab, ab.tails) for member in _members(module).values()]
    bases[:] = [base for base in value.__mro__[1:] if base in public][:1] or value.__bases__


def _check_every_name(app, env):
    documented = env.domains["py"].objects
    for module in [ab, *map(_module, MODULES)]:
        for name, value in _members(module).items():
            full_name = f"{module.__name__}.{name}"
            if not _docstring(name, value):
                logger.warning("%s is public but has no docstring.", full_name)
            if full_name not in documented and name not in MODULES:
                logger.warning("%s is public but missing from the reference.", full_name)


def setup(app):
    app.connect("builder-inited", _write_pages)
    app.connect("autodoc-process-docstring", _keep_colons, priority=400)
    app.connect("autodoc-process-signature", _tidy_signature)
    app.connect("autodoc-process-bases", _show_public_base)
    app.connect("env-check-consistency", _check_every_name)
    return {"parallel_read_safe": True}
