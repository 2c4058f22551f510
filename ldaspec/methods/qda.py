"""`qda`: quadratic discriminant analysis."""

from ldaspec.methods.method import Method, Rule, Training


class Qda(Method):
    kind = "qda"
    doc = "Quadratic discriminant analysis: each group has its own covariance matrix."
    title, short_title = "quadratic discriminant analysis", "QDA"
    can_be_saved = gaussian = needs_group_covariances = plain = needs_full_rank = True
    judging_pooling = 0.0

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.quadratic import QuadraticRule

        return QuadraticRule.fit(training, self.kind)
