"""ETS's two steps with pandas, bincount and statsmodels."""

import sys

import numpy as np
from reading import read
from statsmodels.stats.contingency_tables import StratifiedTable

responses, focal = read(*sys.argv[1:])
responses = np.asfortranarray(responses)


def is_class_c(item, score):
    cells = np.bincount(score * 4 + focal * 2 + 1 - item, minlength=4 * score.max() + 4)
    tables = cells.reshape(-1, 2, 2)
    table = StratifiedTable(tables[tables.sum(axis=(1, 2)) > 1].transpose(1, 2, 0).astype(float))
    size, se = 2.35 * abs(table.logodds_pooled), 2.35 * table.logodds_pooled_se
    return table.test_null_odds(True).pvalue < 0.05 and size >= 1.5 and (size - 1) / se > 1.645


removed = np.zeros(responses.shape[1], bool)
for _ in range(2):
    score = responses[:, ~removed].sum(axis=1)
    pairs = zip(responses.T, removed, strict=True)
    removed = np.array([is_class_c(item, score + item if out else score) for item, out in pairs])
