"""Every topic is in the list, and what it declares reaches a template."""

from pathlib import Path

from report_runs import IRIS, example, generated, page, run, section, template, words

from ldaspec.report.topics import registry

# These gather what the topics declare, and declare nothing themselves.
GATHERERS = {"overview.figures", "overview.methods"}


def test_every_topic_module_is_listed():
    modules = Path(registry.__file__).parent.glob("*/[!_]*.py")
    assert {f"{path.parent.name}.{path.stem}" for path in modules} - GATHERERS == set(registry.TOPICS)


def test_a_part_whose_result_is_absent_prints_nothing(tmp_path):
    body = '<p>start</p>{{ show("components") }}{{ show("logistic", "lda") }}{{ say("mantel") }}{{ figure("drift") }}'
    assert words(page(example(IRIS), template=template(tmp_path, {"report.html": body}))) == "start"


def test_a_file_named_like_a_scheme_is_not_taken_for_one(tmp_path):
    path = tmp_path / "cross-validation.csv"
    generated(seed=2).to_pandas().to_csv(path, index=False)
    text = section(run(generated(), f'cv none\nvalidate "{path.as_posix()}"'), "summary").lower()
    assert "on the validation data in cross-validation.csv" in text and "cross-validated" not in text
