"""Synthetic hospital encounters of children, with the fields of the asthma-screening paper."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

ENCOUNTERS = 4000
SECONDARY_COLUMNS = 5
MISCODED_SHARE = 0.06  # of asthma attacks, which are coded as wheezing
_RETURNING_SHARE = 0.22


@dataclass(frozen=True)
class _Illness:
    """Codes are ICD-10, and OPCS-4 for procedures. The mappings give each one's chance."""

    share: float
    apr_drg: str
    typical_age: float
    principal: tuple[str, ...]
    admitting: dict[str, float]
    secondary: dict[str, float]
    procedures: dict[str, float]
    words: dict[str, float]


_ASTHMA = _Illness(
    0.27, "141", 7, ("J45.9", "J45.9", "J45.0", "J46"),
    {"R06.2": 0.26, "R06.0": 0.2, "J45.9": 0.14, "R05": 0.1, "J06.9": 0.06, "R50.9": 0.04},
    {"Z82.5": 0.24, "L20.9": 0.2, "J30.4": 0.14, "J06.9": 0.24, "T78.4": 0.1, "R00.0": 0.16,
     "R50.9": 0.07, "B34.9": 0.08, "H66.9": 0.04},
    {"E89.3": 0.3, "X52.9": 0.14},
    {"wheezy": 0.36, "tightness": 0.1, "cough at night": 0.18, "cough": 0.2, "runny nose": 0.14,
     "fever": 0.2,
     "asthma": 0.3, "using inhaler": 0.12},
)  # fmt: skip
_MINOR = _Illness(
    0.33, "144", 4.5, ("J20.9", "R05", "R06.0", "R06.2", "J22"),
    {"R05": 0.24, "R06.0": 0.14, "R06.2": 0.07, "R50.9": 0.14, "J06.9": 0.1},
    {"J06.9": 0.26, "R50.9": 0.2, "H66.9": 0.12, "B34.9": 0.16, "J45.9": 0.1, "L20.9": 0.06,
     "Z82.5": 0.05, "J30.4": 0.04, "R00.0": 0.06},
    {"E89.3": 0.09, "X52.9": 0.06},
    {"cough": 0.4, "fever": 0.36, "runny nose": 0.24, "wheezy": 0.12, "no wheeze": 0.1,
     "cough at night": 0.08, "tightness": 0.04, "using inhaler": 0.02},
)  # fmt: skip
_ILLNESSES = (
    _ASTHMA,
    _MINOR,
    _Illness(
        0.05, "131", 10, ("E84.0",), {"R05": 0.3, "E84.0": 0.2, "R06.0": 0.15},
        {"K86.8": 0.5, "B96.5": 0.35, "R62.8": 0.2, "J45.9": 0.1, "J30.4": 0.08}, {"E89.3": 0.2,
         "L99.7": 0.3},
        {"cough": 0.5, "more sputum": 0.4, "losing weight": 0.2, "wheezy": 0.1},
    ),
    _Illness(
        0.06, "132", 1.5, ("P27.1", "J98.4"), {"R06.0": 0.35, "R06.2": 0.1, "R00.0": 0.15},
        {"K21.9": 0.35, "R62.8": 0.25, "R00.0": 0.3, "Z99.8": 0.25, "J06.9": 0.2}, {"X52.9": 0.45,
         "E89.3": 0.1},
        {"born early": 0.4, "feeding poorly": 0.35, "wheezy": 0.15, "cough": 0.25},
    ),
    _Illness(
        0.16, "138", 0.6, ("J21.0", "J21.9"), {"J21.9": 0.3, "R06.0": 0.2, "R06.2": 0.1},
        {"E86": 0.25, "R00.0": 0.3, "H66.9": 0.1, "R63.3": 0.25, "L20.9": 0.05}, {"X52.9": 0.35},
        {"feeding poorly": 0.45, "runny nose": 0.4, "wheezy": 0.25, "cough": 0.35},
    ),
    _Illness(
        0.13, "139", 4, ("J18.9", "J15.9"), {"J18.9": 0.3, "R50.9": 0.25, "R05": 0.15},
        {"E86": 0.2, "R00.0": 0.25, "J90": 0.1, "J45.9": 0.15, "R11": 0.12}, {"X52.9": 0.25},
        {"fever": 0.65, "cough": 0.5, "chest pain": 0.15, "no wheeze": 0.15},
    ),
)  # fmt: skip
_ANYONES_CODES = {"K59.0": 0.04, "E66.9": 0.04, "Z88.0": 0.04, "R11": 0.05, "D50.9": 0.02}
_ANYONES_WORDS = {"short of breath": 0.3, "unwell for two days": 0.3, "sent in by GP": 0.25}
_PROCEDURES = {"X52.9": "Oxygen therapy", "E89.3": "Nebuliser therapy", "L99.7": "Long line"}
_ETHNICITIES = {"White": 0.6, "Asian": 0.17, "Black": 0.1, "Mixed": 0.07, "Other": 0.03}
_DISCHARGES = {"Home": 0.93, "Transferred": 0.04, "Home with nursing care": 0.03}


def synthetic_encounters(rows: int = ENCOUNTERS, seed: int = 0) -> tuple[pa.Table, np.ndarray]:
    """Made-up encounters as text, and which of them are asthma attacks coded as wheezing."""
    rng = np.random.default_rng(seed)

    def one_of(chances: dict[str, float]) -> str:
        place = np.searchsorted(np.cumsum(list(chances.values())), rng.random())
        return (*chances, "")[place]

    def any_of(chances: dict[str, float]) -> list[str]:
        return sorted(
            (k for k, p in chances.items() if rng.random() < p), key=lambda _: rng.random()
        )

    patients: list[tuple[_Illness, dict[str, str]]] = []
    records, miscoded = [], np.zeros(rows, bool)
    for row, kind in enumerate(rng.choice(len(_ILLNESSES), rows, p=[i.share for i in _ILLNESSES])):
        if patients and rng.random() < _RETURNING_SHARE:
            illness, person = patients[rng.integers(len(patients))]
        else:
            illness = _ILLNESSES[kind]
            person = {
                "Patient ID": f"SYN{len(patients) + 1:06}",
                "Age": str(min(int(rng.gamma(2.5, illness.typical_age / 2.5)), 17)),
                "Sex": "M" if rng.random() < 0.57 else "F",
                "Ethnicity": one_of(_ETHNICITIES),
            }
            patients.append((illness, person))
        miscoded[row] = illness is _ASTHMA and rng.random() < MISCODED_SHARE
        principal = illness.principal[rng.integers(len(illness.principal))]
        diagnoses = ["R06.2" if miscoded[row] else principal]
        diagnoses += any_of(_ANYONES_CODES | illness.secondary)
        procedures = any_of(illness.procedures)
        records.append(
            {
                "Encounter ID": f"E{row + 1:07}",
                **person,
                "Discharge status": one_of(_DISCHARGES),
                "Admitting diagnosis": one_of(illness.admitting),
                **_numbered("Diagnosis", diagnoses, 1 + SECONDARY_COLUMNS),
                **_numbered("Procedure", procedures, 2),
                "Procedure 1 title": _PROCEDURES[procedures[0]] if procedures else "",
                "Triage note": ", ".join(any_of(_ANYONES_WORDS | illness.words)).capitalize(),
                "APR-DRG": (_MINOR if miscoded[row] else illness).apr_drg,
            }
        )
    return pa.Table.from_pylist(records), miscoded


def _numbered(heading: str, codes: list[str], count: int) -> dict[str, str]:
    return {f"{heading} {at + 1}": codes[at] if at < len(codes) else "" for at in range(count)}
