"""Made-up people, in the layout of the published data sets."""

from itertools import combinations

import numpy as np
import pandas as pd

PEOPLE = 2


def write_data(folder):
    """In every set, choices follow a known order: a higher number, or more life years, wins."""
    rng = np.random.default_rng(0)
    for source in ("li2024", "wikisurvey", "kidney"):
        (folder / source).mkdir()
    pace = {"alpha": [2.0, 3.0], "tau": [0.4, 0.5]}
    tables = {
        "li2024/foodrisk": {
            "subj": [1, 1, 1, 3, 3],
            "upleftval": [10, 10, 2, 1, 5],
            "downleftval": [5, 5, 4, 1, 5],
            "uprightval": [2, 2, 5, 9, 1],
            "downrightval": [4, 4, 10, 9, 1],
        },
        "li2024/foodrisk_subjectIdx_2_params": pace | {f"th {n}": n for n in range(1, 6)},
        "li2024/Clithero_subjectIdx_2_params": pace | {f"nu {n}": n / 4 - 2 for n in range(1, 18)},
        "li2024/Krajbich_subjectIdx_2_params": pace | {"l intg speed": [0.3, 0.2]},
        "li2024/ClitheroDataset": [row for n in range(PEOPLE) for row in _snacks(n, rng)],
        "kidney/study1": [_patients(n, rng) for n in range(PEOPLE) for _ in range(110)],
    }
    for name in ("gpa", "grit", "layoff"):
        tables[f"wikisurvey/{name}_votes"] = [_vote(n, rng) for n in range(20) for _ in range(31)]
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    return folder


def _seconds(gap, rng):
    return round(0.4 + 2 / (1 + abs(gap)) * rng.lognormal(0, 0.2), 3)


def _snacks(person, rng):
    for trial, pair in enumerate(combinations(range(1, 18), 2)):
        left, right = rng.permutation(pair)
        yield {
            "subj": person,
            "trial": trial,
            "YesNo": 0,
            "Item_l": left,
            "Item_r": right,
            "choice": 1 if left > right else 2,
            "rt": _seconds((left - right) / 4, rng),
        }
    for trial, item in enumerate(np.concatenate([rng.permutation(17) + 1 for _ in range(4)])):
        answer = {"Item": item, "response": int(item > 8), "rt": _seconds((item - 8.5) / 4, rng)}
        yield {"subj": person, "trial": trial, "YesNo": 1, **answer}


def _patients(person, rng):
    row = {side + name: rng.integers(2) for side in "lr" for name in ("alco", "dep", "crim")}
    left, right = rng.choice(3, 2, replace=False)
    answer = {"chosen": int(right > left), "secElasped": rng.integers(2, 9)}
    return {"uid": person, "llife": left, "rlife": right, **row, **answer}


def _vote(session, rng):
    left, right = rng.choice(6, 2, replace=False) + 1
    winner, loser = max(left, right), min(left, right)
    return {
        "Session ID": session,
        "Winner ID": winner,
        "Winner Text": f"idea {winner}",
        "Loser ID": loser,
        "Loser Text": f"idea {loser}",
        "Left Choice ID": left,
        "Right Choice ID": right,
        "Response Time (s)": _seconds(left - right, rng),
        "Valid": "TRUE",
    }
