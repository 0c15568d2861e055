"""Prints the values that crates/conjugate/tests holds for scikit-learn's evidence maximisation."""

import numpy as np
from sklearn.linear_model import ARDRegression, BayesianRidge

rows = np.arange(1.0, 41.0)
x = np.sin(np.outer(rows**2, [1.0, 2.0, 3.0]))
y = 1 + 2 * x[:, 0] - 0.5 * x[:, 1] + np.cos(rows**3)
for model in (BayesianRidge, ARDRegression):
    fit = model(tol=1e-14, max_iter=10_000).fit(x, y)
    print([float(value) for value in (fit.intercept_, *fit.coef_, fit.alpha_**-0.5)])
