"""Times scikit-learn's BayesianRidge on a file of rows, each with its response last."""

import json
import sys
import time

import numpy as np
from sklearn.linear_model import BayesianRidge

path, columns = json.load(sys.stdin)
table = np.fromfile(path).reshape(-1, columns + 1)
seconds = []
for lay_out in [np.ascontiguousarray, np.asfortranarray] * 2:
    x, y = lay_out(table[:, :-1]), table[:, -1].copy()
    start = time.process_time()
    fit = BayesianRidge(copy_X=False).fit(x, y)
    seconds.append(time.process_time() - start)
print(json.dumps([min(seconds), fit.coef_[0]]))
