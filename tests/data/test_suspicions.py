"""Data that would give a wrong answer stops a run, and data that only looks a little like it doesn't."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import Pickling, analyse, assert_same_results, gaussian_frame, notices

import ldaspec
from ldaspec.data.preview import preview

FRAME = gaussian_frame(4, (50, 50)).round(2)
RNG = np.random.default_rng
ALLOW = "allow missing_code, repeated_rows, derived_from_group, fitted_rows"
CODES = ALLOW.removeprefix("allow ").split(", ")


def suspected(folder, frame, *lines, **options):
    data = folder.open("group group", ALLOW, *lines, table=frame, **options)
    return {code: message for code in CODES if (message := data.notice(code))}


def refusal(frame, *lines):
    with pytest.raises(ldaspec.LdaspecError) as caught:
        analyse(frame, *lines)
    return str(caught.value)


def planted(values, *codes):
    return FRAME.assign(y=[*codes, *values[len(codes) : 100]])


PRESSURE = RNG(0).normal(72, 11, 100).round()
INCOME = np.exp(RNG(0).normal(10, 1, 100)).round()
SCALE = RNG(0).integers(1, 6, 100)
COUNTS = RNG(0).poisson(np.exp(RNG(1).normal(0, 1, 100)))


@pytest.mark.parametrize(
    ("values", "codes", "fix"),
    [
        (PRESSURE, [-999] * 5, "-999"),
        (PRESSURE, [9999], "9999"),
        (PRESSURE, [0] * 5, "0"),
        (PRESSURE + 100, [0], "0"),
        (PRESSURE, [-1] * 3, "-1"),
        (PRESSURE, [-9, -8, -9, -8, -8, -9, 999, 999.9], "-9, -8, 999, 999.9"),
        (PRESSURE, [-32768] * 60, "-32768"),
        (INCOME, [-99] * 3, "-99"),
        (SCALE, [9] * 4, "9"),
        (SCALE, [98, 99, 99, 99, 98, 98], "98, 99"),
    ],
)
def test_a_code_among_measurements(values, codes, fix):
    message = refusal(planted(values, *codes))
    assert f"`blank {fix}, columns = [y]`" in message and f"in {len(codes)} row" in message
    blanked = analyse(planted(values, *codes), f"blank {fix}, columns = [y]")
    assert_same_results(blanked, analyse(planted(values)[len(codes) :]), ["manova", "lda.cv.accuracy"])


@pytest.mark.parametrize(
    "frame",
    [
        planted(INCOME, *[0] * 30),
        planted(PRESSURE, 0, 0),
        planted(PRESSURE, 99, 99, 99),
        planted(PRESSURE, -55.5),
        planted(SCALE, 0, 0, 0),
        planted(SCALE - 2),
        planted(COUNTS, 99),
        planted(np.resize([0, 50, 55, 60], 100)),
        FRAME.assign(y=PRESSURE * (FRAME.group == "a")),
        FRAME.assign(male=np.minimum(SCALE - 1, 1), y=PRESSURE * (SCALE > 1)),
    ],
)
def test_values_that_are_no_codes(folder, frame):
    assert "missing_code" not in suspected(folder, frame)


def test_a_code_in_a_row_that_is_not_used_does_no_harm(folder):
    assert not suspected(folder, planted(PRESSURE, *[-999] * 5), "where y != -999")
    lines = ["derive z = if(y == -999, 72, y)", "predictors x1, z"]
    assert not suspected(folder, planted(PRESSURE, *[-999] * 5), *lines)


@pytest.mark.parametrize(
    ("values", "labels", "stops"),
    [
        ([6, *SCALE], {1: "Never", 5: "Always", 6: "Don’t know"}, True),
        ([-1, *COUNTS], {-1: "weiß nicht"}, True),
        ([96, *SCALE], {96: "Other"}, True),
        (SCALE, {1: "Never", 3: "Don't know", 5: "Always"}, False),
        (COUNTS, {0: "None"}, False),
        (np.minimum(PRESSURE, 89), {89: "89 or more"}, False),
    ],
)
def test_labelled_codes(folder, values, labels, stops):
    frame = planted(np.array(values, float))
    pyreadstat.write_sav(frame, str(folder.path / "d.sav"), variable_value_labels={"y": labels})
    assert bool(folder.open('data "d.sav"', "group group", ALLOW).notice("missing_code")) == stops


@pytest.mark.parametrize("label", ["null", "NULL", "?", ".", "N/A", "NaN", "nan", "#N/A"])
def test_a_null_label_is_no_label_unless_the_spec_names_it(label):
    frame = FRAME.assign(group=FRAME.group.mask(FRAME.index < 10, label))
    results = analyse(frame)
    assert results["data.rows_unlabelled"] == 10
    assert_same_results(results, analyse(FRAME[10:]), ["manova", "lda.cv.accuracy"])
    assert analyse(frame, f'group group, order = ["{label}"]').groups == (label, "a", "b")
    filtered = analyse(frame, f'where group != "{label}"')
    assert filtered["data.rows_filtered"] == 10 and not notices(filtered, "unmatched_text")


@pytest.mark.parametrize(
    ("labels", "stops"),
    [
        *((["a", "b", word], True) for word in ("unknown", "UNK", "Not recorded", "don't know", "??", "-", "-99")),
        *((["1", "2", code], True) for code in ("9", "99", "-1", "-999")),
        (["known", "unknown"], False),
        (["+", "-", "+/-"], False),
        (["-1", "0", "1"], False),
        (["3", "6", "9"], False),
        (["97", "98", "99"], False),
        (["ND", "SD", "None", "Other", "Na"], False),
    ],
)
def test_labels_that_may_mean_no_label(folder, labels, stops):
    content = "g,x\n" + "".join(f"{label},{row}.5\n" for row, label in enumerate(labels * 2))
    if stops:
        assert f'unknown = ["{labels[-1]}"]' in folder.refusal(content)
    else:
        assert set(folder.read(content).labels) == set(labels)


def test_a_validation_label_that_means_no_label_is_not_scored(folder):
    data = folder.new("g,x\na,1.5\na,2\nb,3\nb,5\n", 'validate "new.csv"', content="g,x\na,1\nUnknown,2\nnull,3\n")
    assert (data.labels, data.rows.used, data.rows.unlabelled) == (("a", "b"), 1, 2)


@pytest.mark.parametrize("name", ["id", "ID", "PatientID", "subject_id", "caseid", "Sample No.", "subject", "pupilNR"])
@pytest.mark.parametrize("order", [sorted, list])
def test_ids_are_passed_over(folder, name, order):
    ids = order(RNG(0).choice(900, 100, replace=False) + np.where(FRAME.group == "a", 1000, 2000))
    FRAME.assign(**{name: ids}).to_csv(folder.path / "d.csv", index=False)
    data = folder.open('data "d.csv"', "group group")
    assert data.columns == ["x1", "x2", "x3"] and f"`{name}`" in data.notice("skipped_column")
    assert preview(folder.spec('data "d.csv"').data)[-1].running
    assert folder.open('data "d.csv"', "group group", f"predictors all, `{name}`").columns[-1] == name


@pytest.mark.parametrize(
    ("name", "values"),
    [("acid", INCOME), ("lipid", INCOME), ("id", PRESSURE / 7), ("number", SCALE), ("NO", COUNTS), ("case", SCALE % 2)],
)
def test_measurements_with_names_like_ids_are_predictors(folder, name, values):
    assert folder.open("group group", table=FRAME.assign(**{name: values})).columns[-1] == name


def test_copies_stop_a_run_from_a_tenth_of_the_rows():
    assert "12 of the 112 rows used" in refusal(pd.concat([FRAME, FRAME[:12]]))
    (message,) = notices(analyse(pd.concat([FRAME, FRAME[:3]])), "repeated_rows")
    assert "3 of the 103 rows" in message and "row 101 of the table repeats row 1 of" in message


def test_copies_of_coarse_rows_with_many_columns(folder):
    items = pd.DataFrame(RNG(0).integers(1, 6, (100, 20))).add_prefix("q").assign(group=FRAME.group)
    assert "repeated_rows" in suspected(folder, pd.concat([items, items[:30]]))


def test_copies_within_a_subject_are_fine_and_across_subjects_are_not(folder):
    twice = pd.concat([FRAME, FRAME])
    assert not suspected(folder, twice.assign(animal=np.arange(200) % 100), "subject animal")
    assert "repeated_rows" in suspected(folder, twice.assign(animal=np.arange(200)), "subject animal")
    assert not suspected(folder, twice.assign(c=["p"] * 100 + ["q"] * 100), "predictors all, categorical = [c]")


def clean_frame(rng, rows):
    columns, shared = rng.choice([1, 2, 3, 8]), rng.choice([0, 0.5, 0.95])
    x = rng.normal(size=(rows, columns)) * (1 - shared) ** 0.5 + rng.normal(size=(rows, 1)) * shared**0.5
    x[:, 0] += np.arange(rows) % 2 * rng.choice([0, 1, 6])
    shapes = [x, np.exp(x), x / abs(rng.normal(size=(rows, 1))), np.clip(x + 3, 1, 5).round(), (x + 5).round(1)]
    return pd.DataFrame(shapes[rng.integers(5)]).add_prefix("x").assign(group=np.resize(["a", "b"], rows))


def test_clean_data_is_never_suspected(folder):
    for seed in range(150):
        rng = RNG(seed)
        assert not suspected(folder, clean_frame(rng, rng.choice([12, 40, 300]))), seed
    age = RNG(0).integers(20, 60, 300)
    assert not suspected(folder, pd.DataFrame({"age": age, "square": age**2, "group": np.where(age > 40, "a", "b")}))


def validated(folder, training, new, *lines):
    new.to_csv(folder.path / "new.csv", index=False)
    spec = folder.spec("group group", 'validate "new.csv"', "cv none", "outliers none", "distances none", ALLOW, *lines)
    return " ".join(notices(ldaspec.run(spec, training), "fitted_rows"))


def test_fitted_rows_in_a_validation_file(folder):
    message = validated(folder, FRAME[:60], FRAME[55:].iloc[::-1, ::-1])
    assert "Of the 45 rows scored in new.csv, 5 are also in the training data" in message
    assert not validated(folder, FRAME[:60], FRAME[60:])
    assert not validated(folder, FRAME.assign(fit=FRAME.index < 60), FRAME[60:].assign(fit=True), "where fit")
    large = gaussian_frame(0, (15_000, 15_000))
    assert ", 4 are also" in validated(folder, large[:29_900], large[29_896:])


def test_rows_that_coincide_by_chance_are_not_fitted_rows(folder):
    for seed in range(25):
        frame = clean_frame(RNG(seed), 200)
        assert not validated(folder, frame[:120], frame[120:]), seed


def test_a_saved_rule_knows_its_training_file(folder):
    FRAME.to_csv(folder.path / "d.csv", index=False)
    ldaspec.run(folder.spec('data "d.csv"', "group group", "where x1 < 10")).save(folder.path / "rule.json")
    with pytest.raises(ldaspec.LdaspecError, match="allow fitted_rows"):
        ldaspec.run(folder.spec('use "rule.json"', 'validate "d.csv"'))
    assert ldaspec.run(folder.spec('use "rule.json"', 'validate "d.csv"', "where x1 >= 10"))["lda.validation.n"]


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_saved_rule_may_be_validated_again_on_the_same_file(folder, in_memory):
    FRAME[::2].to_csv(folder.path / "d.csv", index=False)
    FRAME[1::2].to_csv(folder.path / "new.csv", index=False)
    spec = folder.spec('data "d.csv"', "group group", 'validate "new.csv"')
    first = ldaspec.run(spec, FRAME[::2]) if in_memory else ldaspec.run(spec)
    first.save(folder.path / "rule.json")
    again = ldaspec.run(folder.spec('use "rule.json"', 'validate "new.csv"'))
    assert again["lda.validation.accuracy"] == first["lda.validation.accuracy"]


FIRST = FRAME.group == "a"


@pytest.mark.parametrize(
    ("mass", "terms"),
    [
        (np.where(FIRST, 2.1 * FRAME.x1 + 4, 3.2 * FRAME.x1 - 6), "`x1` by"),
        (np.where(FIRST, FRAME.x1 + FRAME.x2, 2 * FRAME.x1 - FRAME.x3), "`x1`, `x2` and `x3` by"),
        (np.where(FIRST, 0.02, 0.03) * FRAME.x1**3 * FRAME.x2**2, "`x1` and `x2` by"),
        (3.333 * FRAME.x2 + 5 * FIRST, "`x2` by"),
        (FRAME.x3 * FIRST, "`x3` by"),
    ],
)
def test_a_column_that_was_computed_for_each_group(mass, terms):
    assert f"`mass` follows from {terms}" in refusal(FRAME.assign(mass=np.round(mass, 2)))


def test_relations_that_hold_overall_or_in_too_few_rows_are_no_giveaway(folder):
    assert not suspected(folder, FRAME.assign(total=(FRAME.x1 + FRAME.x2).round(1), volume=FRAME.x3**3))
    assert not suspected(folder, FRAME.assign(mass=FRAME.x1 * (2 + FIRST) + RNG(0).normal(size=100)))
    assert not suspected(folder, FRAME.assign(mass=FRAME.x1 * (2 + FIRST)).groupby("group").head(5))
    assert not suspected(folder, gaussian_frame(0, (12, 12), 40))


def test_a_large_source_is_judged_alike_however_it_is_read(folder):
    frame = gaussian_frame(0, (15_000, 15_000), 20).round(3)
    frame = pd.concat([frame, frame[:10_000]], ignore_index=True)
    frame["mass"] = (frame.x1 * np.where(frame.group == "a", 2, 3)).round(2)
    frame.loc[23_456, "x7"] = -999
    whole = suspected(folder, frame)
    assert list(whole) == CODES[:3]
    assert 9_000 < int(whole["repeated_rows"].split()[1].replace(",", "")) < 11_000
    assert suspected(folder, frame, batch_rows=900) == whole == suspected(folder, frame, executor=Pickling())


def test_dropped_rows_are_said_by_group():
    frame = FRAME.sort_values("group", ignore_index=True)
    frame.loc[[*range(8), 60], "x1"], frame.loc[:2, "x2"] = np.nan, np.nan
    (message,) = notices(analyse(frame), "dropped_rows")
    assert (
        "8 of the 50 in `a` and 1 of the 50 in `b`" in message and "To keep 6 of them, add `except = [x1]`" in message
    )
