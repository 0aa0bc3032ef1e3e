"""Codes that are watched together, among those that are in none of the user's conditions.

Systems spell one illness in different codes, so its outbreak would be split among them.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import starmap

import numpy as np

from cmr_desktop.core.wording import listed
from cmr_desktop.records.dataset import Column
from cmr_desktop.surveillance.condition_lists import starter_conditions
from cmr_desktop.surveillance.conditions import Conditions, resolve

_MOST_POOLS, _MOST_NAMED = 100, 3


def with_pools(alone: Conditions, code: Column, titles: list[str]) -> Conditions:
    """A pool is a starter list's codes, or codes that share a term. Each is still watched alone."""
    labels, alike = code.labels.to_pylist(), defaultdict(list)
    for at in alone.lone_codes.tolist():
        alike[titles[at].removesuffix(f" ({labels[at]})")].append(at)
    terms = {term: codes for term, codes in alike.items() if len(codes) > 1}
    starters, pools = resolve(starter_conditions(), code, titles, code.code_system), {}
    is_lone, partly_taken = np.isin(np.arange(len(labels)), alone.lone_codes), set()
    for at in np.flatnonzero(~is_lone & (code.counts > 0)).tolist():
        partly_taken.add(titles[at].removesuffix(f" ({labels[at]})"))
    for name, own in zip(starters.names, starters.members & (code.counts > 0), strict=False):
        has = own & is_lone
        if (own & ~is_lone).any():
            partly_taken.add(name)
        for term in [term for term, codes in terms.items() if has[codes].any()]:
            has[terms.pop(term)] = True
        if has.sum() > 1:
            pools[name] = has
    for term, codes in list(terms.items())[:_MOST_POOLS]:
        pools[term] = pools.get(term, False) | np.isin(np.arange(len(labels)), codes)

    def title(name: str, has: np.ndarray) -> str:
        if has.sum() <= _MOST_NAMED:
            return f"{name} ({listed(code.named(np.flatnonzero(has)))})"
        return f"{name} ({'its other codes' if name in partly_taken else 'all its codes'})"

    defined = len(alone.members)
    names = [*alone.names[:defined], *starmap(title, pools.items()), *alone.names[defined:]]
    return replace(alone, names=names, members=np.vstack([alone.members, *pools.values()]))
