"""Finding the rows and columns whose rounded totals would fix a hidden count exactly.

A table with its totals is a network, in which each cell links its row to its column. A count could
have been different, for all that a reader knows, only if a loop of cells can change with it.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

Line = np.ndarray  # places in a table of counts: some cells, and last their total
Ways = dict[int, list[tuple[int, int]]]  # from a line to others, each by way of a cell
_NO_LINE = -1


def recoverable(
    counts: np.ndarray,
    known: tuple[np.ndarray, np.ndarray],
    is_hidden: np.ndarray,
    rows: Sequence[Line],
    columns: Sequence[Line],
) -> np.ndarray:
    """Which cells to withhold, given the least and the most that a reader knows each could be.

    The whole line goes, since its total may be printed in another table.
    """
    can_rise, can_fall = counts < known[1], counts > known[0]
    lines, withheld = [*rows, *columns], np.zeros(len(is_hidden), bool)
    ends, is_reversed = np.full((2, len(is_hidden)), _NO_LINE), withheld.copy()
    for at, line in enumerate(lines):
        ends[int(at >= len(rows)), line] = at
        is_reversed[line[-1]] ^= True
    links = np.where(is_reversed, ends[::-1], ends).T.tolist()
    ways: tuple[Ways, Ways] = defaultdict(list), defaultdict(list)  # outwards, and inwards

    def open_ways(rising: np.ndarray, falling: np.ndarray) -> None:
        for cells, start in ((rising, 0), (falling, 1)):
            for cell in cells.tolist():
                tail, head = links[cell][start], links[cell][1 - start]
                ways[0][tail].append((head, cell))
                ways[1][head].append((tail, cell))

    open_ways(np.flatnonzero(can_rise), np.flatnonzero(can_fall))
    for cell in np.flatnonzero(is_hidden & (ends != _NO_LINE).any(axis=0)).tolist():
        tail, head = links[cell]
        for line in (lines[at] for at in ends[:, cell] if at != _NO_LINE):
            if (can_rise[cell] and _leads(ways, head, tail, cell)) or (
                can_fall[cell] and _leads(ways, tail, head, cell)
            ):
                break
            withheld[line], can_rise[line], can_fall[line] = True, True, counts[line] > 0
            open_ways(line, line[can_fall[line]])
    return withheld


def fixed_by_exact_totals(
    counts: np.ndarray,
    known: tuple[np.ndarray, np.ndarray],
    is_hidden: np.ndarray,
    withheld: np.ndarray,
    lines: Sequence[Line],
) -> np.ndarray:
    """Which further cells to withhold, if other tables had narrowed a line's total to one value.

    Two stars under a total of 15 make 13 or 14, and another breakdown of it may rule out 13.
    """
    can_rise, can_fall = (counts < known[1]) | withheld, counts > np.where(withheld, 0, known[0])
    is_secret, fixed = is_hidden & ~withheld & (counts > 0), np.zeros(len(counts), bool)
    for line in lines:
        cells = line[:-1]
        if is_hidden[line[-1]] or not is_secret[cells].any():
            continue
        rises, falls = can_rise[cells], can_fall[cells]
        can_move = (rises & (falls.sum() > falls)) | (falls & (rises.sum() > rises))
        if (is_secret[cells] & ~can_move).any():
            fixed[cells], is_secret[cells] = True, False
            can_rise[cells], can_fall[cells] = True, counts[cells] > 0
    return fixed


def _leads(ways: tuple[Ways, Ways], start: int, goal: int, avoided: int) -> bool:
    """Searches from both ends in step, so that a table of thousands of rows is seldom crossed."""
    seen, trails = ({start}, {goal}), ([iter(ways[0][start])], [iter(ways[1][goal])])
    while all(trails):
        for side, trail in enumerate(trails):
            if (step := next(trail[-1], None)) is None:
                trail.pop()
            elif step[1] != avoided and step[0] not in seen[side]:
                if step[0] in seen[1 - side]:
                    return True
                seen[side].add(step[0])
                trail.append(iter(ways[side][step[0]]))
    return False
