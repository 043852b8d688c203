"""The site's menu. It is kept out of the pages, so that they stay plain Markdown."""

import shutil
from pathlib import Path

from api_reference import api_pages

# A page that is missing from here fails the build.
MENU = {
    "Tutorials": ["docs/tutorials/*"],
    "Simulate and plan": [
        "docs/predict-and-simulate",
        "docs/reporting",
        "docs/planning",
        "docs/deployed-designs",
        "docs/stopping",
        "docs/exact",
        "docs/cluster",
        "docs/sharing",
    ],
    "Real experiments": ["docs/analysis", "docs/logs", "docs/estimators"],
    "Your own rules": ["docs/writing-rules", "docs/verification", "docs/plugins"],
    "Theory": [
        "docs/theory",
        "docs/optimism",
        "docs/risk",
        "docs/consistency",
        "docs/best-arm-identification",
    ],
    "Reference": [
        "docs/api",
        "docs/rules",
        "docs/command-line",
        "docs/file-formats",
        "docs/examples/README",
        "docs/limits",
    ],
    "The project": ["docs/engine", "docs/speed", "CONTRIBUTING", "CHANGELOG"],
}


def _toctree(root, patterns, *options):
    """A table of contents of the pages that match, or nothing if none does."""
    pages = [
        path.relative_to(root).with_suffix("").as_posix()
        for pattern in patterns
        for path in sorted([*root.glob(f"{pattern}.md"), *root.glob(f"{pattern}.rst")])
    ]
    lines = ["", "```{toctree}", *options, "", *(f"/{page}" for page in pages), "```", ""]
    return "\n".join(lines) if pages else ""


def _add_menus(app, page, source):
    root = Path(app.srcdir)
    if page == app.config.root_doc:
        for caption, pages in MENU.items():
            source[0] += _toctree(root, pages, ":hidden:", f":caption: {caption}")
    elif page == "docs/plugins":
        source[0] += _toctree(root, ["plugins/*/README"], ":hidden:")
    elif page == "docs/api":
        source[0] += _toctree(root, [f"docs/api/{name}" for name in api_pages()], ":titlesonly:")


def _copy_front_page(app, error):
    if error is None:
        shutil.copy(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", _add_menus)
    app.connect("build-finished", _copy_front_page)
    return {"parallel_read_safe": True}
