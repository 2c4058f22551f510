"""`svm`: a support vector machine, with Platt's probabilities."""

from ldaspec.errors import Undefined
from ldaspec.methods.method import Learner, Rule, Training
from ldaspec.wording import quoted


class Svm(Learner):
    kind = "svm"
    doc = "A support vector machine."
    title, short_title = "a support vector machine", "SVM"
    depends_on_scale = gains_from_threads = True
    most_rows = 50_000  # its time grows faster than the square of the rows

    def fit(self, training: Training) -> Rule:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.model_selection import StratifiedKFold
        from sklearn.svm import SVC

        from ldaspec.rules.learned import LearnedRule

        if training.smallest_group < 2:
            alone = quoted(label for label, n in zip(training.groups, training.summary.counts, strict=True) if n == 1)
            reason = f"`svm` needs two rows of each group to estimate its probabilities, and has one of {alone}"
            raise Undefined(reason, "leave such a group out with `where`, or use another method", "method")
        folds = StratifiedKFold(min(5, training.smallest_group), shuffle=True, random_state=training.seed)
        machine = CalibratedClassifierCV(SVC(class_weight="balanced"), cv=folds, ensemble=False)
        return LearnedRule.fit(training, machine, training.standardize)

    def details(self) -> list[str]:
        return ["a radial kernel"]
