"""The commands and their options. Each imports what it needs only when it runs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from ldaspec.cli.shutdown import at_end
from ldaspec.cli.status import Status
from ldaspec.version import VERSION

_PATH = click.Path(path_type=Path, readable=False)
_specs = click.argument("specs", metavar="SPEC...", nargs=-1, required=True, type=_PATH)
_overrides = click.option(
    "--set",
    "overrides",
    metavar="STATEMENT",
    multiple=True,
    help='Replace a statement, as in --set "priors equal". Repeats.',
)
_quiet = click.option("-q", "--quiet", is_flag=True, help="Print only mistakes and failed checks.")


def _template_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from ldaspec.report.templating.store import list_templates

    return [template.name for template in list_templates() if template.name.startswith(typed)]


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, "-V", "--version", message="%(prog)s %(version)s")
def ldaspec() -> None:
    """Turn a short spec into a discriminant analysis report.

    \b
    To start:
      ldaspec init birds.csv --group species
      ldaspec run birds.lda

    \b
    Exit status:
      0  done
      1  an `expect` failed, or `diff` or `fmt --check` found a difference
      2  a mistake in the spec, the data or the template
      3  a fault in ldaspec
    """
    from ldaspec.report.staging import abandon_outputs

    at_end(abandon_outputs)


@ldaspec.command()
@_specs
@click.option(
    "-o",
    "--output",
    "outputs",
    metavar="FILE",
    multiple=True,
    type=_PATH,
    help="Write this report in place of the spec's. Repeats.",
)
@click.option(
    "--out-dir",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write every output in this folder.",
)
@_overrides
@click.option(
    "--template", metavar="NAME_OR_PATH", shell_complete=_template_names, help="Use this template for every report."
)
@click.option("--watch", is_flag=True, help="Run again whenever a spec, its data or its template changes.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option(
    "-j",
    "--jobs",
    "processes",
    metavar="N",
    type=click.IntRange(1),
    help="Run at most N specs at once.  [default: one for each core]",
)
@_quiet
def run(specs: tuple[Path, ...], watch: bool, processes: int | None, **options: Any) -> Status:
    """Run specs, or folders of specs, and write their reports."""
    from ldaspec.report.workers import warm_up, warm_up_early

    at_end(lambda: warm_up(()))
    if len(specs) == 1 and specs[0].is_file():
        warm_up_early(specs[0], options["outputs"])
    from ldaspec.cli.run.batch import run_jobs
    from ldaspec.cli.run.jobs import Options, find_jobs

    if watch:
        from ldaspec.cli.run.watch import run_on_changes

        run_on_changes(specs, Options(**options))
    return run_jobs(find_jobs(specs, Options(**options)), processes)


@ldaspec.command()
@_specs
@_overrides
@_quiet
def check(specs: tuple[Path, ...], overrides: tuple[str, ...], quiet: bool) -> Status:
    """Check specs against their data's columns, fitting nothing."""
    from ldaspec.cli.run.batch import check_jobs
    from ldaspec.cli.run.jobs import Options, find_jobs

    return check_jobs(find_jobs(specs, Options(overrides, quiet=quiet)))


@ldaspec.command()
@click.argument("spec", type=_PATH)
@_overrides
def plan(spec: Path, overrides: tuple[str, ...]) -> None:
    """Show the steps of a run, with every default spelt out."""
    from ldaspec.cli.progress import progress_bar
    from ldaspec.cli.terminal import say
    from ldaspec.cli.wildcards import one_match
    from ldaspec.language.load import draft_of_file
    from ldaspec.running.inputs import check_draft
    from ldaspec.running.plan import Plan

    draft = draft_of_file(one_match(spec), overrides)
    with progress_bar(label="Reading the first rows"):
        inputs = check_draft(draft)
    say(str(Plan.of(draft.spec, inputs.roles.predictors)))


@ldaspec.command()
@_specs
@click.option(
    "--check", "only_check", is_flag=True, help="Change nothing: show a diff, and exit with 1 if there is one."
)
@_quiet
def fmt(specs: tuple[Path, ...], only_check: bool, quiet: bool) -> Status:
    """Lay specs out in the one standard way."""
    from ldaspec.cli.formatting import format_files

    return format_files(specs, only_check, quiet)


@ldaspec.command()
@click.argument("data", type=_PATH)
@click.option("--group", metavar="COLUMN", help="The column of group labels.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--encoding", metavar="NAME", help="The encoding of the file's text, such as cp1250.")
@click.option(
    "-o", "--output", metavar="FILE", type=_PATH, help="Where to write the spec.  [default: named after the data]"
)
def init(data: Path, group: str | None, sheet: str | None, encoding: str | None, output: Path | None) -> None:
    """Write a first spec for a data file."""
    from ldaspec.cli.starter import write_starter
    from ldaspec.errors import LdaspecError
    from ldaspec.language.files import not_utf8

    if mistakes := [*not_utf8(str(data)), *not_utf8(str(output))]:
        raise LdaspecError(*mistakes)
    write_starter(data, group, output, sheet, encoding)


@ldaspec.command()
@click.argument("old", metavar="A", type=click.Path(readable=False))
@click.argument("new", metavar="B", type=click.Path(readable=False))
@click.option(
    "--format", "style", type=click.Choice(["text", "markdown"]), default="text", help="Markdown suits a pull request."
)
def diff(old: str, new: str, style: str) -> Status:
    """Show what changed between two runs.

    Each of A and B is a spec, a JSON results file, or REV:PATH for either of them as of a git revision:

    \b
      ldaspec diff HEAD:birds.lda birds.lda
    """
    from ldaspec.cli.diff.command import show_diff

    return show_diff(old, new, markdown=style == "markdown")


@ldaspec.command()
@click.argument("model", type=_PATH)
@click.argument("data", type=_PATH)
@click.option(
    "-o", "--output", metavar="FILE", required=True, type=_PATH, help="A .csv, .xlsx or .parquet file to write."
)
@click.option("--keep", metavar="COLUMN", multiple=True, help="An input column to copy, or `all`. Repeats.")
@click.option("--write-decimal", type=click.Choice([".", ","]), default=".", help="With a comma, a CSV has semicolons.")
@_quiet
def predict(model: Path, data: Path, output: Path, keep: tuple[str, ...], write_decimal: str, quiet: bool) -> Status:
    """Classify the rows of DATA with a rule that `save` wrote."""
    from ldaspec.cli.run.summary import apply_saved_rule
    from ldaspec.cli.wildcards import one_match

    return apply_saved_rule(one_match(model), data, output, keep, write_decimal, quiet)


@ldaspec.group(invoke_without_command=True, subcommand_metavar="[new NAME]")
@click.pass_context
def templates(context: click.Context) -> None:
    """List the report templates, or start a new one."""
    from ldaspec.cli.terminal import aligned, say
    from ldaspec.report.templating.store import list_templates

    if context.invoked_subcommand is None:
        say(aligned([[template.name, template.origin, template.description] for template in list_templates()]))


@templates.command()
@click.argument("name", type=_PATH)
def new(name: Path) -> None:
    """Start a template in the folder NAME."""
    from ldaspec.cli.terminal import say, shell_word
    from ldaspec.report.templating.store import new_template

    new_template(name)
    say(f"Started a template in {name}. Try it with: ldaspec run SPEC --template {shell_word(name)}")


@ldaspec.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors always pass it.
def lsp() -> None:
    """Serve an editor over the Language Server Protocol."""
    from ldaspec.editor.server import server

    # The server closes the stream that it is given, and knows what to do when the editor has gone.
    server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))


@ldaspec.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that sets up tab completion.

    \b
      eval "$(ldaspec completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(ldaspec, {}, "ldaspec", "_LDASPEC_COMPLETE", f"{shell}_source")
