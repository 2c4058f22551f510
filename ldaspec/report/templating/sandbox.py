"""The Jinja environment that templates run in: no files but their own, no network, and a budget of time and memory."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter, SecurityError
from markupsafe import Markup

from ldaspec.errors import LdaspecError, mistake
from ldaspec.report.templating.budget import GLANCING, ITEM, KIND_TESTS, Budget, TemplateMistake, check_bits, widths_in
from ldaspec.report.templating.compiled import compiled_templates
from ldaspec.report.templating.store import BUILT_IN_FOLDER, Layer, line_span, read_text
from ldaspec.report.text.markup import to_html
from ldaspec.wording import listed

# A template's folder may be a project's, with data and keys in it.
_INCLUDED_KINDS = (".html", ".css", ".svg")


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


class _ChargingGenerator(CodeGenerator):
    """A compiler that charges for what has no hook in Jinja: loops, printing, `~`, comparing, slicing and hashing."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        def through(name: str, value: Any) -> Any:
            unchanged = value is None or isinstance(value, nodes.TemplateData)
            return value if unchanged else nodes.Filter(value, name, [], [], None, None, lineno=value.lineno)

        for one in list(node.find_all(nodes.Node)):
            match one:
                case nodes.For():
                    one.iter = through("_counted", one.iter)
                case nodes.Output() | nodes.Concat():
                    one.nodes = [through("_copied", part) for part in one.nodes]
                case nodes.Compare():
                    one.expr = through("_copied", one.expr)
                case nodes.Operand():
                    one.expr = through("_searched" if one.op in ("in", "notin") else "_copied", one.expr)
                case nodes.Getitem(arg=nodes.Slice()):
                    one.node = through("_counted_out", one.node)
                case nodes.Getitem():
                    one.arg = through("_copied", one.arg)
                case nodes.Pair():
                    one.key = through("_copied", one.key)
                case nodes.Call() | nodes.Filter() | nodes.Test():
                    one.dyn_args, one.dyn_kwargs = through("_spread", one.dyn_args), through("_spread", one.dyn_kwargs)
                case nodes.Include() | nodes.Extends() | nodes.Import() | nodes.FromImport():
                    one.template = through("_copied", one.template)
        node.set_environment(self.environment)
        super().visit_Template(node, frame)

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        text = sum(len(part.data) for part in node.nodes if isinstance(part, nodes.TemplateData))
        self.writeline(f"environment.budget.spend({text + ITEM})", node)
        super().visit_Output(node, frame)


class _TrialFormatter(SandboxedFormatter):
    """A rehearsal of `str.format`, which charges for each field before it is filled."""

    def __init__(self, sandbox: "Sandbox") -> None:
        super().__init__(sandbox)
        self._budget = sandbox.budget

    def format_field(self, value: Any, format_spec: str) -> Any:
        self._budget.copy(value)
        self._budget.spend(widths_in(format_spec))
        return super().format_field(value, format_spec)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one report, which charges all that its template does to a budget."""

    code_generator_class = _ChargingGenerator
    intercepted_binops = frozenset({"+", "-", "*", "**", "%"})

    def __init__(self, layers: Sequence[Layer], filters: Mapping[str, Callable[..., Any]]) -> None:
        self._files, self.budget = _Loader(layers), Budget()
        super().__init__(
            loader=self._files,
            bytecode_cache=compiled_templates(Path(__file__)),
            optimized=False,  # or `"x1"|label` would be compiled into one report's label, and cached
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_printed,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        # These would make one report differ from the next.
        del self.filters["random"], self.globals["lipsum"]
        every: dict[str, Any] = {**self.filters, **filters}
        self.filters = {name: self._charged(name, one) for name, one in every.items()}
        tests: dict[str, Any] = self.tests
        self.tests = {name: one if name in KIND_TESTS else self._charged(name, one) for name, one in tests.items()}
        charges: dict[str, Callable[[Any], object]] = {
            "_copied": self.budget.copy,
            "_searched": lambda value: isinstance(value, dict) or self.budget.copy(value),
            "_counted_out": lambda value: self.budget.spend(len(value) * (1 if isinstance(value, str) else ITEM)),
            "_spread": lambda value: self.budget.spend(ITEM * len(value) if isinstance(value, Sized) else 0),
        }
        self.filters |= {name: _passing(charge) for name, charge in charges.items()}
        self.filters["_counted"] = jinja2.pass_context(lambda _, items: self._counted(items))

    def join_path(self, template: str, parent: str) -> str:
        """Every file that another names comes this way."""
        self.budget.step(100)
        return template

    def call(__self, __context: Any, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        __self.budget.step(4)
        if isinstance(__obj, LoopContext):
            args = tuple(map(__self._counted, args))
        if isinstance(__obj, Macro | LoopContext | jinja2.Undefined):
            return super().call(__context, __obj, *args, **kwargs)
        # Jinja hands a call the variables of the loop or block around it, and takes them out again.
        named = {key: value for key, value in kwargs.items() if key not in ("_loop_vars", "_block_vars")}
        method, args = getattr(__obj, "__wrapped__", __obj), tuple(map(_listed, args))
        name, subject = getattr(method, "__name__", ""), getattr(method, "__self__", None)
        if name in ("format", "format_map") and isinstance(subject, str):
            __self.budget.copy((subject, args, named))
            _TrialFormatter(__self).vformat(subject, args, args[0] if name == "format_map" and args else named)
        else:
            __self.budget.operate(name, subject, [*args, *named.values()])
        return _of_usable_size(super().call(__context, __obj, *args, **kwargs))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            check_bits(left.bit_length() * right if operator == "**" else 0)
        elif operator == "%" and isinstance(left, str | bytes):
            self.budget.percent_format(str(left), right if isinstance(right, tuple) else [right])
        for operand, other in (left, right), (right, left):
            if isinstance(operand, str | bytes | list | tuple):
                times = max(other, 0) if operator == "*" and isinstance(other, int) else 1
                self.budget.spend(times * len(operand) * (1 if isinstance(operand, str) else ITEM))
            else:
                self.budget.copy(operand)
        return _of_usable_size(super().call_binop(context, operator, left, right))

    def unsafe_undefined(self, obj: Any, attribute: str) -> NoReturn:
        raise SecurityError(f"a template may not use `{attribute}`")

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

    def _charged(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        # Jinja gives some filters a context or an environment before their subject.
        start = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def charged(*args: Any, **kwargs: Any) -> Any:
            if name not in GLANCING:
                args = tuple(map(_listed, args))
            self.budget.operate(name, args[start], [*args[start + 1 :], *kwargs.values()])
            return _of_usable_size(function(*args, **kwargs))

        return charged

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.budget.step()
            yield item


def _passing(charge: Callable[[Any], object]) -> Callable[..., Any]:
    """A filter that only charges for its subject. Taking the context keeps Jinja from running it while it compiles."""

    @jinja2.pass_context
    def passing(_: object, value: Any) -> Any:
        charge(value)
        return value

    return passing


def _listed(value: Any) -> Any:
    """What `map` or `select` gives can be measured only as a list."""
    return list(value) if isinstance(value, Iterator) else value


def _of_usable_size(result: Any) -> Any:
    check_bits(result.bit_length() if isinstance(result, int) else 0)
    return result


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
