"""The Jinja environment that templates run in: no files but their own, no network, and no endless loops."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.bccache import Bucket
from jinja2.compiler import CodeGenerator, Frame
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError
from markupsafe import Markup

from ldaspec.errors import LdaspecError, mistake
from ldaspec.limits import TEMPLATE_LENGTH, TEMPLATE_STEPS
from ldaspec.report.templating.store import BUILT_IN_FOLDER, Layer, line_span, read_text
from ldaspec.report.text.markup import to_html
from ldaspec.wording import did_you_mean, listed

_LARGEST_POWER_BITS = 4096
# A template's folder may be a project's, with data and keys in it.
_INCLUDED_KINDS = (".html", ".css", ".svg")


class TemplateMistake(Exception):
    """A template asked for something that it can't have. The place is added on the way out."""

    def __init__(self, message: str, wanted: str = "", known: Iterable[str] = ()) -> None:
        guess = did_you_mean(wanted, known)
        super().__init__(message + (f"; {guess}" if guess else ""))


class _Loader(jinja2.BaseLoader):
    """Finds a file in the first layer that has it, starting from any layer whose name or depth stands in front."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        self.loaded: set[str] = set()

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        prefix, _, rest = template.partition("/")
        # The deepest, so that a folder that is itself called `apa` can extend the built-in of that name.
        named = (depth for depth, layer in enumerate(self.layers) if prefix in (layer.name, str(depth)))
        start = max(named, default=None)
        places = [] if start is None else [(layer, rest) for layer in self.layers[start:]]
        for layer, relative in [*places, *((layer, template) for layer in self.layers)]:
            if path := layer.find(relative):
                if path.suffix.lower() not in _INCLUDED_KINDS:
                    raise TemplateMistake(f"it can include only {listed(_INCLUDED_KINDS)} files, not `{template}`")
                self.loaded.add(str(path))
                return read_text(path), str(path), None
        raise jinja2.TemplateNotFound(template, f"no file `{template}` in the template's folder")


class _Compiled(jinja2.BytecodeCache):
    """Saves compiling a file again for each report of a process. Jinja checks it against the file's text."""

    codes: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.codes.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.codes[bucket.key] = bucket.bytecode_to_string()


class _CountingGenerator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for loop in list(node.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "_counted", [], [], None, None, lineno=loop.lineno)
        node.set_environment(self.environment)
        super().visit_Template(node, frame)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one report, which counts the steps that its template takes."""

    code_generator_class = _CountingGenerator
    intercepted_binops = frozenset({"*", "**"})

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._files = _Loader(layers)
        self._steps = 0
        super().__init__(
            loader=self._files,
            bytecode_cache=_Compiled(),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_printed,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        # Taking the context keeps Jinja from running the loop's filter while it compiles.
        self.filters["_counted"] = jinja2.pass_context(lambda _, items: self._counted(items))
        # These would make one report differ from the next.
        del self.filters["random"], self.globals["lipsum"]

    def get_template(self, name: Any, parent: str | None = None, globals: Any = None) -> jinja2.Template:
        self._step(100)
        return super().get_template(name, parent, globals)

    def call(__self, __context: Any, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        __self._step(5)
        return super().call(__context, __obj, *args, **kwargs)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > _LARGEST_POWER_BITS:
                raise TemplateMistake("this number is too large")
        for repeated, times in (left, right), (right, left):
            if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                self._step(len(repeated) * max(times, 0))
        return super().call_binop(context, operator, left, right)

    def unsafe_undefined(self, obj: Any, attribute: str) -> NoReturn:
        raise SecurityError(f"a template may not use `{attribute}`")

    def render(self, name: str, context: dict[str, Any]) -> str:
        pieces, length = [], 0
        stream = self.get_template(name).generate(context)
        for piece in stream:
            pieces.append(piece)
            length += len(piece)
            if length > TEMPLATE_LENGTH:
                stream.throw(TemplateMistake(f"the report is longer than {TEMPLATE_LENGTH:,} characters"))  # type: ignore[attr-defined]
        return "".join(pieces)

    @contextmanager
    def located_errors(self) -> Iterator[None]:
        """Turns whatever a template's own code raises into a message with its file and line."""
        try:
            yield
        except jinja2.TemplateSyntaxError as error:
            span = line_span(Path(error.filename), error.lineno) if error.filename else None
            raise mistake(f"in the template: {error.message}", span) from None
        except (LdaspecError, InternalFault):
            raise
        except Exception as error:
            places = [one for one in traceback.extract_tb(error.__traceback__) if one.filename in self._files.loaded]
            # A built-in file that was called wrongly is not where the mistake lies.
            users = [frame for frame in places if not Path(frame.filename).is_relative_to(BUILT_IN_FOLDER.resolve())]
            place = (users or places)[-1] if places else None
            span = line_span(Path(place.filename), place.lineno or 1) if place else None
            raise mistake(f"in the template: {_described(error)}", span, help=_remedy(error)) from None

    def _step(self, steps: int) -> None:
        self._steps += steps
        if self._steps > TEMPLATE_STEPS:
            raise TemplateMistake(f"it takes more than {TEMPLATE_STEPS:,} steps, so a loop may be endless")

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._step(1)
            yield item


class InternalFault(Exception):
    """Our own code failed when a template called it, which is no mistake of the template's."""


def shielded(function: Callable[..., Any]) -> Callable[..., Any]:
    """A plain function for templates to call, which shows them nothing of what it wraps."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (TemplateMistake, LdaspecError, jinja2.TemplateError, RecursionError):
            raise
        except Exception as error:
            raise InternalFault(f"{type(error).__name__}: {error}") from error

    return call


def _printed(value: Any) -> Any:
    if value is None:
        return ""
    return Markup(to_html(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _described(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it includes, extends or calls itself without end"
    return str(error).replace("'", "`") or type(error).__name__


def _remedy(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return 'to build on the file that this one replaces, name its template: {% extends "default/report.html" %}'
    if isinstance(error, jinja2.UndefinedError):
        return 'check the spelling; for a result that may be absent, test `"lda.cv.auc" in results` first'
    return ""
