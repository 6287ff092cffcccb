"""Joins the playground's HTML, CSS, JavaScript, WebAssembly and lessons into one page."""

import base64
import html
import json
import re
from graphlib import TopologicalSorter
from importlib.resources import files

from ...files import FilePath, atomic_write
from .presets import data_sets, presets

_WEB = files(__package__) / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


class Playground:
    """A page that needs no other file and no network. It shows in a notebook."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: FilePath) -> None:
        """Write the page, to open in a browser or to hand out."""
        with atomic_write(path) as file:
            file.write(self.html.encode("utf-8"))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and keys apart from the notebook's.
        return (
            f'<iframe title="tinynn playground" srcdoc="{html.escape(self.html)}" '
            'allow="clipboard-write" style="width: 100%; height: 820px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return "<Playground: it shows in a notebook; .save('playground.html') writes it>"


def playground() -> Playground:
    """The lessons as a page to play with, in which the plain C runs as WebAssembly."""
    contents = {
        "wasm": base64.b64encode((_WEB / "neuron.wasm").read_bytes()).decode(),
        "lessons": presets(),
        "tables": data_sets(),
    }
    parts = {
        '<link rel="stylesheet" href="style.css">': f"<style>\n{_read('style.css')}</style>",
        "<!-- contents -->": (
            f'<script type="application/json" id="contents">{json.dumps(contents)}</script>'
        ),
        '<script type="module" src="main.js"></script>': (
            f'<script type="module">\n{_joined_modules()}</script>'
        ),
    }
    page = _read("index.html")
    for place, part in parts.items():
        page = page.replace(place, part)
    return Playground(page)


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")


def _joined_modules() -> str:
    """The modules as one, each after those that it imports. Their top-level names must differ."""
    names = sorted(path.name for path in _WEB.iterdir() if path.name.endswith(".js"))
    sources = {name: _read(name) for name in names}
    imports = {name: _IMPORT.findall(source) for name, source in sources.items()}
    order = TopologicalSorter(imports).static_order()
    return "\n".join(_IMPORT.sub("", sources[name]) for name in order)
