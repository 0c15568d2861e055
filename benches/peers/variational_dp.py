"""Times scikit-learn's variational Dirichlet process mixture on a file of standardised rows.

It gets the fewest components that cover every case, and stops at its default of 100 iterations.
"""

import json
import sys
import time

import numpy as np
from sklearn.mixture import BayesianGaussianMixture

path, columns = json.load(sys.stdin)
rows = np.fromfile(path).reshape(-1, columns)
BayesianGaussianMixture(n_components=2).fit(rows[:100])
start = time.process_time()
labels = BayesianGaussianMixture(n_components=20, random_state=1).fit_predict(rows)
print(json.dumps([time.process_time() - start, labels.tolist()]))
