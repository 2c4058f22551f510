"""Finding templates: by path, among the built-ins, or through the `ldaspec.templates.v1` entry points."""

import os
import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ldaspec.errors import SourceText, Span, mistake
from ldaspec.syntax.kinds import holds_template
from ldaspec.wording import did_you_mean, quoted

ENTRY_POINTS = "ldaspec.templates.v1"
BUILT_IN = ("default", "full", "summary", "apa", "manuscript", "teaching", "case")
MANIFEST = "template.toml"
BUILT_IN_FOLDER = Path(str(files("ldaspec.templates")))
_SETTINGS = {
    "description": str,
    "extends": str,
    "sections": list,
    "except": list,
    "also": list,
    "parts_within": str,
    "apa": bool,
    "past_tense": bool,
    "everything": bool,
}


class TemplateInfo(NamedTuple):
    """A line of `ldaspec templates`."""

    name: str
    description: str
    origin: str  # `built-in`, or the package that provides it


class Layer(NamedTuple):
    """One folder of a template. A template is its own layer, then those that it extends, down to `default`."""

    name: str
    folder: Path
    settings: dict[str, Any]

    def find(self, relative: str) -> Path | None:
        """A file of this folder. A path or a link that leads out of it finds nothing."""
        path = self.folder / relative
        inside = os.path.isfile(path) and path.resolve().is_relative_to(self.folder.resolve())
        return path.resolve() if inside else None


def list_templates() -> list[TemplateInfo]:
    origins = dict.fromkeys(BUILT_IN, "built-in")
    origins |= {name: entry.dist.name if entry.dist else entry.module for name, entry in _plugins().items()}
    return [TemplateInfo(name, _layer(name).settings.get("description", ""), origins[name]) for name in origins]


def new_template(folder: Path) -> None:
    """Starts a template that extends `default`, and shows each way of changing it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise mistake(f"{folder} already exists", help="give the name of a new folder")
    starter = BUILT_IN_FOLDER / "starter"
    try:
        for source in files_in(starter):
            target = folder / source.relative_to(starter)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes())
    except OSError as error:
        raise mistake(f"can't write {folder}: {error.strerror}") from error


def layers_of(template: str | Path) -> list[Layer]:
    layers = [_layer(template)]
    while layers[-1].folder != BUILT_IN_FOLDER / "default":
        child = layers[-1]
        name = child.settings.get("extends", "default")
        parent = _layer(child.folder / name if name.startswith(".") or "/" in name else name, child)
        if any(parent.folder.samefile(layer.folder) for layer in layers):
            raise mistake(f"the template `{parent.name}` extends itself", _setting_span(child.folder, "extends"))
        if not holds_template(parent.folder):
            raise mistake(
                f"`{name}` is not a template, so it can't be extended",
                _setting_span(child.folder, "extends"),
                help=f"name a folder that has a `{MANIFEST}`",
            )
        layers.append(parent)
    for layer in (layer for layer in layers if layer.folder.parent != BUILT_IN_FOLDER):
        for file in (f"sections/{name}.html" for name in layer.settings.get("sections", ())):
            if not any(other.find(file) for other in layers):
                raise mistake(f"the template has no file `{file}`", _setting_span(layer.folder, "sections"))
    return layers


def setting_of(layers: Sequence[Layer], key: str) -> Any:
    """From the first layer that has it."""
    return next((layer.settings[key] for layer in layers if key in layer.settings), None)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise mistake(f"{path.name} is not UTF-8 text", line_span(path, line), help="save it as UTF-8") from None
    except OSError as error:
        raise mistake(f"can't read {path}: {error.strerror}") from None


def line_span(path: Path, line: int) -> Span:
    """A line of a template's file, without its indent."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = text.split("\n")
    index = min(max(line, 1), len(lines)) - 1
    end = sum(len(earlier) + 1 for earlier in lines[:index]) + len(lines[index].rstrip())
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return Span(SourceText(str(shown), text), end - len(lines[index].strip()), end)


def files_in(folder: Path) -> list[Path]:
    paths = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(paths)


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    entries = sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name)
    return {entry.name: entry for entry in entries if entry.name not in BUILT_IN}


def _layer(template: str | Path, child: Layer | None = None) -> Layer:
    if isinstance(template, Path):
        name, folder = os.path.basename(os.path.realpath(template)), template
    elif template in BUILT_IN:
        name, folder = template, BUILT_IN_FOLDER / template
    elif entry := _plugins().get(template):
        name, folder = template, _package_folder(entry.module, template)
    else:
        name, folder = Path(template).name, Path(template)
    if not folder.is_dir():
        names = [*BUILT_IN, *_plugins()]
        raise mistake(
            f"no template named `{template}`" if isinstance(template, str) else f"no template folder at {template}",
            _setting_span(child.folder, "extends") if child else None,
            label=did_you_mean(name, names),
            help=f"give the path of a template's folder, or one of {quoted(names, 'or')}",
        )
    return Layer(name, folder, _settings(folder))


def _package_folder(module: str, name: str) -> Path:
    """An entry point names a package whose folder is the template. The package itself is not imported."""
    try:
        package = find_spec(module)
    except ImportError:
        package = None
    if not package or not package.submodule_search_locations:
        raise mistake(
            f"the template `{name}` is registered as `{module}`, which is not an installed package",
            help="its entry point must name the package whose folder holds the template's files",
        )
    return Path(next(iter(package.submodule_search_locations)))


def _settings(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        line = re.search(r"at line (\d+)", str(error))
        span = None if isinstance(error, OSError) else line_span(path, int(line[1]) if line else 1)
        raise mistake(f"can't read {path}: {error}", span) from error
    for key, value in settings.items():
        if key not in _SETTINGS:
            raise mistake(
                f"a template has no setting `{key}`", _setting_span(folder, key), help=f"it has {quoted(_SETTINGS)}"
            )
        names = value if isinstance(value, list) else []
        if not isinstance(value, _SETTINGS[key]) or not all(isinstance(name, str) for name in names):
            kind = {str: "text in quotes", list: "a list of names in quotes", bool: "`true` or `false`"}
            raise mistake(f"`{key}` must be {kind[_SETTINGS[key]]}", _setting_span(folder, key))
    return settings


def _setting_span(folder: Path, key: str) -> Span:
    lines = (folder / MANIFEST).read_text(encoding="utf-8-sig").split("\n")
    line = next((number for number, text in enumerate(lines, 1) if text.lstrip().startswith(key)), 1)
    return line_span(folder / MANIFEST, line)
