"""Jobs that have no peer, and are watched for their time and memory: each is one run of the command."""

import re

from measure import LDASPEC, generated, whole_process

PDF, JSON = 'report "alone.pdf"', 'report "alone.json"'
CASES = 'predict "{cases}"; report "cases/{{id}}.%s", template = case'
JOBS = [
    ("1M × 50 Parquet → PDF", (1_000_000, 50, 5), ".parquet", PDF),
    ("10M × 50 Parquet → PDF", (10_000_000, 50, 5), ".parquet", PDF),
    ("200 × 5,000 CSV → PDF, with `pls(auto)`", (200, 5000, 3), ".csv", f"transform pls(auto); {PDF}"),
    ("200 × 5,000 CSV → PDF, with `shrinkage = auto`", (200, 5000, 3), ".csv", f"method lda(shrinkage = auto); {PDF}"),
    ("200 × 5,000 CSV → PDF, with a tuned `rda`", (200, 5000, 3), ".csv", f"method rda; {PDF}"),
    ("Stepwise selection among 20,000, on 200 rows", (200, 20_000, 3), ".csv", f"select stepwise; {JSON}"),
    (
        "2,000 rows that stand for 200M cases, in 10 folds",
        (2000, 9, 3),
        ".csv",
        f"derive n = if(x1 > 10, 150000, 50000); predictors x1..x9; weights n; cv kfold(10); {JSON}",
    ),
    ("`logistic` with 200 groups, 20,000 × 6", (20_000, 6, 200), ".csv", f"method logistic; {JSON}"),
    (
        "Distances between 2,000 rows → Excel",
        (2000, 9, 3),
        ".csv",
        'distances euclidean, between = rows; report "alone.xlsx"',
    ),
    ("200 case reports from one fit → HTML", (700, 9, 3), ".csv", CASES % "html"),
    ("200 case reports from one fit → PDF", (700, 9, 3), ".csv", CASES % "pdf"),
]


def run(folder, options):
    print("\n| Job | Seconds | MiB |\n|---|--:|--:|")
    for name, shape, suffix, statements in JOBS:
        if re.search(options.only, name):
            data, cases = generated(folder, *shape, suffix), generated(folder, 200, 9, 3, ".csv")
            lines = [f'data "{data}"', "group group", *statements.format(cases=cases).split("; ")]
            (folder / "alone.lda").write_text("\n".join(lines))
            measured = whole_process(folder, LDASPEC, "run", "alone.lda")
            print(f"| {name} | {measured.seconds:.1f} | {measured.mebibytes:,.0f} |", flush=True)
