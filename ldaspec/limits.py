"""Sizes past which a run is refused. `docs/limits.md` states them for users."""

SPEC_CHARACTERS = 1_000_000
NESTING = 50
# Operators in one chain, such as a + b + c: each is a level of recursion for whatever walks the tree.
EXPRESSION_DEPTH = 150
# Every method is scored by every `cv` and `validate`.
METHODS = 100
EVALUATIONS = 100
GROUPS = 500
LEVELS = 500
PREDICTORS = 20_000
SUBJECTS = 1_000_000
PARTS = 500
# Distances between rows make a square matrix.
DISTANCE_ROWS = 2_000
# Methods that hold every row in memory. One that grows slowly has a lower limit of its own.
HELD_ROWS = 1_000_000
HELD_CELLS = 100_000_000
# The groups' own p × p matrices, or their rows where those are fewer.
MOMENT_CELLS = 250_000_000
# A step costs the rows times the square of the coefficients, and Firth's penalty takes ten times the steps.
LOGISTIC_PARAMETERS = 1_500
FIRTH_PARAMETERS = 600
# Refits in one validation scheme, before permutations.
FOLDS = 50_000
# `select subsets`: the columns that it chooses among, and the subsets that it tries in one fit and in one scheme.
SUBSET_COLUMNS = 2_000
SUBSETS = 100_000_000
SUBSETS_IN_A_SCHEME = 10_000_000_000
PERMUTATIONS = 1_000_000
BOOTSTRAP_SAMPLES = 100_000
# Each sample's coefficients are kept, for their percentiles.
BOOTSTRAP_COEFFICIENTS = 25_000_000
# A permutation test, or a bootstrap, holds one position for each case.
PERMUTED_CASES = 20_000_000
# Random folds deal out each copy of a weighted row.
DEALT_COPIES = 1_000_000_000
# Squares of ratios of such numbers stay within the range of a float.
LARGEST_VALUE = 1e70
# Columns of the data that a rule in SQL or in a workbook reads.
FORMULA_COLUMNS = 600
# Rows in a table of misclassified cases, of outliers, and of new cases.
LISTED_MISTAKES = 100
LISTED_OUTLIERS = 100
LISTED_CASES = 1_000
# Sets of predictors, among incomplete cases, whose rules get an accuracy of their own.
FRAGMENTS = 1_000
# Past this many posteriors, the shares of a batch come from a sample of its rows.
MIXTURE_POSTERIORS = 10_000_000
# Predictor × predictor tables in the results.
MATRIX_PREDICTORS = 1_000
# Measurements in an equation that page 1 writes out.
WRITTEN_TERMS = 5
# Groups between which D² gets its interval.
INTERVAL_GROUPS = 50
# Characters of a label or a name that a report prints in full.
PRINTED_LABEL = 300
# What a template may spend on one report: turns of loops, calls and filters; text that it copies or builds; and
# processor time, which bounds the tables and figures that it asks for.
TEMPLATE_STEPS = 2_000_000
TEMPLATE_CHARACTERS = 100_000_000
TEMPLATE_SECONDS = 60
WEIGHT = 1_000_000_000_000
# One row of a text file.
LINE_BYTES = 10_000_000
# Workbooks and SPSS, Stata and SAS files are loaded whole.
LOADED_CELLS = 50_000_000
