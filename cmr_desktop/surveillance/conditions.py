"""Which codes make up each condition."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cmr_desktop.records.clinical_codes import listed_codes
from cmr_desktop.records.counting import Crosstab
from cmr_desktop.records.dataset import CodeSystem, Column
from cmr_desktop.surveillance.condition_lists import selection_of
from cmr_desktop.surveillance.settings import Condition


@dataclass(frozen=True, eq=False)
class Conditions:
    """The user's conditions, any pools, then each code in none of the user's, commonest first."""

    names: list[str]
    members: np.ndarray  # for each of the user's conditions and each pool, whether it has each code
    lone_codes: np.ndarray

    def codes_of(self, condition: int) -> np.ndarray:
        """Whether each code belongs to this condition."""
        if condition < len(self.members):
            return self.members[condition]
        return np.arange(self.members.shape[1]) == self.lone_codes[condition - len(self.members)]

    def total(self, by_code: np.ndarray) -> np.ndarray:
        """Sum an array's first axis from codes to conditions."""
        return np.concatenate([np.tensordot(self.members, by_code, 1), by_code[self.lone_codes]])

    def kinds(self) -> np.ndarray:
        """One number for each code, shared by those whose first condition is the same."""
        count = self.members.shape[1]
        kinds = np.arange(count)
        for condition in reversed(range(len(self.members))):
            kinds[self.members[condition]] = count + condition
        return kinds


def matching_codes(condition: Condition, labels: pa.Array, system: CodeSystem) -> np.ndarray:
    chosen = selection_of(condition, system)
    spelling = system if system is CodeSystem.ICD else CodeSystem.READ
    return listed_codes(labels, chosen.codes, spelling, chosen.prefix)


def code_titles(code: Column, term: Column | None) -> list[str]:
    """Each code with its commonest term, such as "Acute tonsillitis (H03..)"."""
    codes = code.labels.to_pylist()
    if term is None:
        return [text or "No code" for text in codes]
    commonest, _ = Crosstab.of(code.codes, len(codes), term.codes).commonest()
    titles = zip(codes, term.labels.take(commonest).to_pylist(), strict=True)
    return [f"{title} ({text})" if title and text else text or "No code" for text, title in titles]


def resolve(
    chosen: Sequence[Condition], code: Column, titles: list[str], system: CodeSystem
) -> Conditions:
    members = np.zeros((len(chosen), len(code.labels)), bool)
    for at, condition in enumerate(chosen):
        members[at] = matching_codes(condition, code.labels, system)
    lone = np.flatnonzero(~members.any(axis=0) & (code.counts > 0))
    lone = lone[np.argsort(-code.counts[lone], stable=True)]
    return Conditions([*(c.name for c in chosen), *(titles[at] for at in lone)], members, lone)
