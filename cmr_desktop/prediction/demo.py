"""Synthetic hospital stays, with outcomes to predict and two columns that must not be used."""

import numpy as np
import pyarrow as pa

from cmr_desktop.learning.metrics import logistic
from cmr_desktop.prediction.settings import Outcome, PredictionSettings

DEMO_STAYS = 8000
DEMO_SETTINGS = PredictionSettings(
    outcomes=(
        Outcome(column="Readmitted in 30 days", positive=("Yes",)),
        Outcome(column="Fall in 90 days", positive=("Yes",)),
    ),
    afterwards=("Follow-up calls",),
    repeats=3,
)

_CONDITIONS = ("Heart failure", "COPD", "Diabetes", "Kidney disease", "Dementia", "Cancer")
# Share of stays, and effect on the log odds of readmission.
_SPECIALTIES = {
    "General medicine": (0.34, 0.1), "Geriatric medicine": (0.2, 0.3), "Cardiology": (0.14, 0.1),
    "Respiratory medicine": (0.12, 0.4), "General surgery": (0.12, -0.3),
    "Orthopaedics": (0.08, -0.6),
}  # fmt: skip
_ETHNIC_GROUPS = {"White": 0.76, "Asian": 0.1, "Black": 0.06, "Mixed": 0.03, "": 0.05}


def synthetic_stays(rows: int = DEMO_STAYS, seed: int = 0) -> pa.Table:
    """As text, as if read from a CSV. An unrecorded frailty links the columns, as in life."""
    rng = np.random.default_rng(seed)
    patient = rng.integers(rows, size=rows)
    age = np.clip(rng.normal(68, 16, rows), 18, 99).astype(int)[patient]
    frailty = rng.normal(size=rows)[patient] * 0.8 + (age - 68) / 25

    def chance(log_odds: np.ndarray) -> np.ndarray:
        return rng.random(rows) < logistic(log_odds)

    def yes_no(flags: np.ndarray) -> np.ndarray:
        return np.where(flags, "Yes", "No")

    def tested(values: np.ndarray) -> np.ndarray:
        return np.where(chance(1.5 + frailty / 2), values.round().astype(int).astype(str), "")

    shares, effects = np.array(list(_SPECIALTIES.values())).T
    specialty = rng.choice(len(shares), rows, p=shares)
    conditions = {name: chance(frailty - 1.9) for name in _CONDITIONS}
    earlier, emergency = rng.poisson(np.exp(frailty / 2 - 0.4)), chance(0.7 + frailty / 2)
    medicines = rng.poisson(np.exp(1.8 + frailty / 4))
    sodium, haemoglobin = rng.normal(138 - frailty, 4), rng.normal(128 - 7 * frailty, 15)
    readmitted = chance(
        -3.3 + 0.35 * frailty + 0.3 * earlier + 0.45 * emergency + effects[specialty]
        + 0.55 * conditions["Heart failure"] + 0.45 * conditions["COPD"]
        + 0.3 * ((sodium - 139) / 4).clip(-3, 3) ** 2 + 0.012 * (128 - haemoglobin)
    )  # fmt: skip
    fell = chance(-3.9 + 0.6 * frailty + 0.9 * conditions["Dementia"] + 0.08 * medicines)
    columns = {
        "Patient ID": np.char.add("SYN", np.char.zfill(patient.astype(str), 7)),
        "Admission date": np.datetime64("2023-01-01") + rng.integers(730, size=rows),
        "Age": age,
        "Sex": rng.choice(["F", "M"], rows)[patient],
        "Ethnic group": rng.choice([*_ETHNIC_GROUPS], rows, p=[*_ETHNIC_GROUPS.values()])[patient],
        "Specialty": np.array([*_SPECIALTIES])[specialty],
        "Emergency": yes_no(emergency),
        "Length of stay": rng.poisson(np.exp(rng.normal(1.2 + frailty / 3, 0.5))),
        "Earlier admissions": earlier,
        "Medicines": medicines,
        **{name: yes_no(flags) for name, flags in conditions.items()},
        "Sodium": tested(sodium),
        "Haemoglobin": tested(haemoglobin),
        "Albumin": tested(rng.normal(38 - 3 * frailty, 4)),
        "Follow-up calls": rng.poisson(0.6 + 0.8 * readmitted),
        "Days to readmission": np.where(readmitted, rng.integers(1, 31, rows).astype(str), ""),
        DEMO_SETTINGS.outcomes[0].column: yes_no(readmitted),
        DEMO_SETTINGS.outcomes[1].column: yes_no(fell),
    }
    return pa.table({name: values.astype(str) for name, values in columns.items()})
