"""The manuscript, APA's numbers, and what an author needs of a Word file."""

import io
import re
import time

import docx
import pyarrow.compute as pc
import pytest
from PIL import Image
from report_runs import IRIS, ROOT, SKULLS, example, generated, page, report, run, section, template, words

from ldaspec.report.topics.overview.cautions import CAUTIONS, TOLD_ELSEWHERE
from ldaspec.report.writer import ReportWriter

PIMA = 'data "data/pima-training.csv"\ngroup diabetes\nmethod lda, logistic\nassign posterior = 0.8\n'


def word_file(results, **options):
    return ReportWriter(results).content(report("a.docx", **options))


@pytest.fixture(scope="module")
def manuscript():
    return docx.Document(io.BytesIO(word_file(example(SKULLS), template="manuscript")))


def test_the_results_give_the_multivariate_test_with_its_effect_size():
    # R: summary(manova(…), test = "Wilks") gives 0.66359 and F = 3.9009 on 16 and 434.45 df; 1 − Λ^(1/4) is 0.097.
    text = section(example(SKULLS), "results", template="manuscript")
    assert re.search(r"differed .* Λ = .664, F\(16, 434.5\) = 3.90, p < .001, η² = .10, 95% CI \[.\d\d, .\d\d\]", text)
    assert "cluster" not in section(example(SKULLS), "method", template="manuscript")


def test_what_was_not_found_or_not_tested_is_not_claimed():
    noise = section(run(generated(3, 4, gap=0)), "results", template="manuscript")
    assert "did not differ significantly" in noise and "was not significantly better than chance" in noise
    selected = section(example(IRIS + "select forward"), "results", template="manuscript")
    assert "was not tested, because the predictors were selected" in selected and "groups differed" not in selected


@pytest.mark.parametrize(
    "spec", [SKULLS, PIMA, IRIS + "predictors Petal.Width\ncv none", 'data "data/arrests.csv"\nid state']
)
def test_it_has_at_most_five_tables_and_a_figure_which_the_text_names_in_order(spec):
    html = page(example(spec), template="manuscript")
    tables = html.xpath("//div/p[@class='caption']/@id")
    named = list(dict.fromkeys(link[1:] for link in html.xpath("//section[@id='results']//a/@href")))
    assert len(tables) <= 5 and len(html.xpath("//figure")) == 1 and not html.xpath("//code")
    assert [name for name in named if name != "figure-summary"] == tables and "figure-summary" in named


def test_in_word_it_is_double_spaced_under_apa_headings(manuscript):
    headings = [one.text for one in manuscript.paragraphs if one.style.name == "Heading 1"]
    body, heading = manuscript.styles["Body Text"], manuscript.styles["Heading 1"]
    assert headings == ["Method", "Results", "References"]
    assert (body.font.size.pt, body.paragraph_format.line_spacing) == (12, 2)
    assert body.paragraph_format.first_line_indent.inches == 0.5 and manuscript.sections[0].left_margin.inches == 1
    assert heading.font.bold and heading.paragraph_format.alignment.name == "CENTER"


def test_each_reference_is_a_field_for_a_caption_that_word_numbers(manuscript):
    captions, references = {}, []
    for paragraph in manuscript.paragraphs:
        for code in paragraph._p.xpath(".//w:instrText"):
            kind, name, *_ = code.text.split()
            shown = code.getparent().getnext().getnext().text
            if kind == "SEQ":
                captions[paragraph._p.xpath("w:bookmarkStart/@w:name")[0]] = f"{name}\u00a0{shown}"
            else:
                references.append((name, shown))
    assert len(captions) == 5 and dict(references) == captions


def test_a_word_file_does_not_hold_the_time(monkeypatch):
    first = word_file(example(IRIS), sections=("methods",))
    later = time.time() + 1e6
    monkeypatch.setattr(time, "time", lambda: later)
    assert word_file(example(IRIS), sections=("methods",)) == first


@pytest.mark.parametrize(
    ("css", "attributes", "points"),
    [
        ("", "", 90),
        ("", 'width="40"', 30),
        (".logo img { width: 2.7rem } @media screen { img { width: 1in !important } }", 'width="40"', 27),
        ("@media print { img { height: 1in } }", "", 144),
        ("img { width: 5in; max-width: 2cm }", "", 56.7),
    ],
)
def test_a_picture_is_as_wide_as_css_makes_it(tmp_path, css, attributes, points):
    body = f'<style>{css}</style><body><div class="logo"><img src="logo.png" {attributes}></div>'
    Image.new("RGB", (120, 60)).save(template(tmp_path, {"report.html": body}) / "logo.png", dpi=(300, 300))
    (picture,) = docx.Document(io.BytesIO(word_file(example(IRIS), template=tmp_path))).inline_shapes
    assert (picture.width.pt, picture.height.pt) == pytest.approx((points, points / 2), abs=0.1)


def test_apa_drops_every_leading_zero_of_what_cannot_exceed_one():
    text = words(page(example(SKULLS), template="apa"))
    assert "0.66" not in text.partition("Multivariate Tests")[2][:300] and text.count(".664") >= 3
    html = page(example(PIMA), template="apa")
    for name in "methods", "figure-roc":
        assert not re.search(r"\b0\.\d(?!\.)", words(html.get_element_by_id(name)))
    assert "at .8," in words(html.get_element_by_id("figure-tradeoff"))


def test_the_parts_of_a_split_share_one_method_and_one_list_of_references():
    spec = 'data "data/penguins.csv"\nsplit species\ngroup sex\npredictors bill_depth_mm, body_mass_g'
    html = page(example(spec), template="manuscript")
    assert (
        " ".join(html.xpath("//h2/text() | //h3/text()"))
        == "Method Data Analysis Results Adelie Chinstrap Gentoo References"
    )
    assert html.xpath("//div/p[@class='caption']/@id | //figure/@id") == [
        "table-parts",
        "table-part_rules",
        "figure-parts",
    ]
    assert words(html).count("Wilks’ Λ = ") == 3


def test_a_range_is_held_together_in_word():
    document = docx.Document(io.BytesIO(word_file(example(SKULLS), sections=("summary", "methods"))))
    text = "\n".join(one.text for one in document.paragraphs)
    assert document.element.xpath("//w:r[w:rPr/w:w]/w:noBreakHyphen") and not re.search(r"–\d+%", text)
    assert re.search(r"\d–\d+\.", text), "pages keep their dash"


@pytest.mark.parametrize(
    ("spec", "finding"),
    [
        (IRIS + "select forward", r"The choice (was stable|depended)"),
        (IRIS + "transform pca(2)", "components kept"),
        ('data "data/crabs.csv"\ngroup sex, form', r"was significant, Wilks.* was significant in"),
        ('data "data/arrests.csv"\nid state', "the closest were .* The most distant was"),
    ],
)
def test_findings_are_in_the_past_tense(spec, finding):
    assert re.search(finding, section(example(spec), "results", template="manuscript"))
    assert not re.search(finding, words(page(example(spec))))


def test_a_warning_is_a_sentence_of_the_results_without_its_fix():
    data = generated(3, 3).slice(0, 43)
    data = data.append_column("twice", pc.multiply(data["x1"], 2))
    html = page(run(data, 'label kind["g3"] = "Third"'), template="manuscript").get_element_by_id("results")
    cautions = words(html).partition("Cautions")[2]
    assert "so few cases in Third (n = 3)" in cautions and "twice followed exactly from other predictors" in cautions
    assert not html.xpath(".//code") and "Collect" not in cautions
    assert "Cautions" not in section(example(SKULLS), "results", template="manuscript")


def test_every_warning_has_its_sentence():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "ldaspec").rglob("*.py"))
    declared = set(re.findall(r'@notice\("(\w+)"(?:, "warning")?\)', source))
    assert declared | {"unavailable"} == {*CAUTIONS, *TOLD_ELSEWHERE}


def test_a_result_that_was_asked_for_and_cannot_be_had_is_a_caution():
    text = section(run(generated(2), "mantel mahalanobis, euclidean"), "results", template="manuscript")
    assert "Mantel’s test could not be computed: it needs at least three groups" in text.partition("Cautions")[2]


def test_in_word_a_part_starts_a_page_and_a_caption_is_not_split():
    spec = 'data "data/penguins.csv"\nsplit species\ngroup sex\npredictors bill_depth_mm, body_mass_g'
    document = docx.Document(io.BytesIO(word_file(example(spec), sections=("summary", "methods"))))
    starts = [one.text for one in document.paragraphs if one.paragraph_format.page_break_before]
    assert starts == ["Methods", "Chinstrap", "Gentoo"] and document.styles["Caption"].paragraph_format.keep_together
