"""Draw a survival tree of made-up patients. Run it from anywhere."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot

import hornbeam

ROWS = 300
random = np.random.default_rng(0)
X = pd.DataFrame(
    {"stage": random.choice(["early", "late"], ROWS), "arm": random.choice(["drug", "none"], ROWS)}
)
risk = np.where(X["stage"] == "late", 3, 1) * np.where(X["arm"] == "none", 2, 1)
relapse, last_seen = random.exponential(70 / risk), random.uniform(20, 60, ROWS)
months = pd.Series(np.ceil(np.minimum(relapse, last_seen)), name="months")
model = hornbeam.SurvivalTree(algorithm="ctree").fit(X, months, event=relapse <= last_seen)

figure = pyplot.figure(figsize=(1, 1))
hornbeam.plot_tree(model, title="Months until relapse", ax=figure.add_axes((0, 0, 1, 1)))
with pyplot.rc_context({"svg.hashsalt": "hornbeam"}):
    figure.savefig(Path(__file__).with_suffix(".svg"), metadata={"Date": None})
