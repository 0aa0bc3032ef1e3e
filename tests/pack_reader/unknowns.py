"""What a pack tells of each count, and the counts that it fixes."""

import csv
import html
import io
import json
import re
from collections import defaultdict
from datetime import date

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

RULES = {"hes": (8, True), "opensafely": (8, False), "ten": (10, False)}  # least shown, shows zero
STARS, WITHHELD, LARGE = ("*", "[REDACTED]"), "[c]", 10**6
ALL_RECORDS = "All records"
OUTCOMES = ("Cases found", "Cases missed", "Others flagged", "Others cleared")


def _monday(week):
    return date.fromisocalendar(int(week[:4]), int(week[-2:]), 1)


class Unknowns:
    """An unknown is named by what it counts, so that every sight of it narrows the same one."""

    def __init__(self, rule="hes", resent=0):
        """An upload has `resent` earlier weeks again, with late records and corrections."""
        self.smallest, self.shows_zero = RULES[rule]
        self.limits = defaultdict(lambda: [0, LARGE])
        self.relations, self.unless_tied, self.hidden = {}, {}, set()
        self.resent, self.changes = resent, set()
        self.pack = self.cells = self.stars = self.withheld = 0

    def read(self, files, is_of_the_last=False):
        self.pack += not is_of_the_last
        self.all = ("records", self.pack)
        page = files["report.html"].decode()
        self.text = " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())
        self.has_patients = "Distinct patients" in self.text
        self.weeks, seen = [], set()
        tables = b"".join(content for name, content in files.items() if name.endswith(".csv"))
        titled = re.findall(
            r"Week (\d+) of (\d{4}), from", self.text
        )  # a bulletin may have no chart
        weeks = re.findall(r"\d{4}-W\d\d", tables.decode())
        self.latest = max(
            [*weeks, *(f"{year}-W{int(week):02}" for week, year in titled)], default=""
        )
        for entry in json.loads(files["manifest.json"])["files"]:
            content = files[entry["path"]]
            if "id" not in entry or content in seen:
                continue
            seen.add(content)
            rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
            rows = [{k.removesuffix(" (n)"): v for k, v in row.items()} for row in rows]
            counts = [k for k in next(csv.reader([content.decode().splitlines()[0]])) if "(n)" in k]
            texts = [row[k.removesuffix(" (n)")] for row in rows for k in counts]
            self.cells += sum(map(bool, texts))
            self.stars += sum(text in STARS for text in texts)
            self.withheld += texts.count(WITHHELD)
            if understand := getattr(self, entry["id"].replace(".", "_"), None):
                self.title = entry["title"]
                understand(rows, re.split("[:,] ", entry["title"].split(". ", 1)[-1])[-1])
        self.sentences()
        self._share_out_changes()
        return self

    def recovered(self):
        """Each hidden count that can have only one value, and that value."""
        names, rng = list(self.limits), np.random.default_rng(0)
        solve = self._solver(names, self.relations | self.unless_tied)
        if (first := solve(np.zeros(len(names)))) is None:
            solve = self._solver(names, self.relations)
            first = solve(np.zeros(len(names)))
        assert first is not None, "The packs contradict what they are taken to mean"
        is_left = np.array([name in self.hidden for name in names])
        is_change = np.array([name in self.changes for name in names])
        is_left |= is_change & (first > 0) & (first < self.smallest)
        idle = 0
        while is_left.any() and idle < 4:  # one solution that differs clears many at once
            pulls = rng.choice([0, 1 - 2 * (idle % 2)], len(names))
            has_moved = is_left & (solve(is_left * pulls, first) != first)
            is_left, idle = is_left & ~has_moved, 0 if has_moved.any() else idle + 1
        for at in np.flatnonzero(is_left):
            for sign in (1, -1):
                if is_left[at]:
                    is_left &= solve(sign * (np.arange(len(names)) == at)) == first
        return {names[at]: int(first[at]) for at in np.flatnonzero(is_left)}

    def _solver(self, names, relations):
        place = {name: at for at, name in enumerate(names)}
        terms = [(w, r, place[name]) for r, each in enumerate(relations) for name, w in each[0]]
        weights, rows, columns = np.transpose(terms)
        shape = len(relations), len(names)
        matrix = coo_array((weights, (rows.astype(int), columns.astype(int))), shape, dtype=float)
        known = LinearConstraint(matrix, *np.transpose([each[1:] for each in relations]))
        low, high = np.transpose([self.limits[name] for name in names])

        def solve(costs, near=None):
            limits = (low, high) if near is None else np.clip([near - 1, near + 1], low, high)
            options = {"mip_rel_gap": 0 if near is None else 0.5}
            found = milp(
                costs, integrality=1, bounds=Bounds(*limits), constraints=known, options=options
            )
            return None if found.x is None else found.x.round()

        return solve

    def see(self, name, text, is_sum=False):
        """A total that is the sum of rounded cells, `is_sum`, says nothing that they do not."""
        limits = self.limits[name]
        if text in (*STARS, WITHHELD) and not (is_sum and not self.shows_zero):
            self.hidden.add(name)
        if text in ("", None, WITHHELD) or (is_sum and not self.shows_zero):
            return name
        if text in STARS:  # with patient IDs, many records of a few people are hidden too
            low, high = int(self.shows_zero), LARGE if self.has_patients else self.smallest - 1
        elif number := int(text.replace(",", "")):
            low, high = max(number - 2, self.smallest), number + 2
        else:
            low, high = 0, 0
        limits[:] = max(limits[0], low), min(limits[1], high)
        return name

    def in_week(self, what, week, heading):
        """Its name now. Each time that the week is sent again, it may be another count."""
        age = (_monday(self.latest) - _monday(week)).days // 7
        name = what, week, heading, min(age, self.resent)
        if 0 < age <= self.resent:
            before, change = (*name[:3], age - 1), (what, week, heading, "change", self.pack)
            late, corrected = ((what, week, it, "change", self.pack) for it in ("Records", "fixed"))
            if heading == "No type":  # a correction fills in a type, or makes an episode new
                self.relate([(name, 1), (before, -1), (late, -1)], -np.inf, 0)
                self.relate([(name, 1), (before, -1), (corrected, 1)], 0, np.inf)
            elif heading != "Estimate":
                self.add_up([before, change], name)
                self.changes.add(change)
                if change != late:
                    self.relate([(change, 1), (late, -1), (corrected, -1)], -np.inf, 0)
        return name

    def _share_out_changes(self):
        """No record is of two conditions."""
        parts = defaultdict(list)
        for name in self.limits:
            if name[2:] in (("Records", "change", self.pack), ("fixed", "change", self.pack)):
                parts[ALL_RECORDS, *name[1:]] += [name] * (name[0] != ALL_RECORDS)
        for whole, own in parts.items():
            self.add_up(own, whole, has_more=True)

    def relate(self, terms, least, most, among=None):
        for name, _ in terms:
            self.limits[name]
        (self.relations if among is None else among)[tuple(terms), least, most] = None

    def add_up(self, parts, whole, has_more=False):
        self.relate([*((part, 1) for part in parts), (whole, -1)], -np.inf if has_more else 0, 0)

    def within(self, part, whole):
        self.add_up([part], whole, has_more=True)

    def chosen_to_find(self, percent, found, missed):
        terms = [(found, 100 - percent), (missed, -percent)]
        self.relate(terms, 0, np.inf)
        self.relate(terms, 0, 99, self.unless_tied)

    def column(self, rows, heading, name_of, whole, has_more=False):
        """Rows that share out a whole, which the last may give."""
        if next(iter(rows[-1].values())) == "Total":
            self.see(whole, rows[-1][heading], is_sum=True)
            rows = rows[:-1]
        self.add_up([self.see(name_of(row), row[heading]) for row in rows], whole, has_more)

    def blocks(self, rows, by, group, heading, whole):
        for block in {row[by] for row in rows}:
            own = [row for row in rows if row[by] == block]
            names = [self.see((block, row[group], *whole), row[heading]) for row in own]
            # A row with a rare label is left out, and the table's note then says so.
            self.add_up(names, whole, "name something rare" in self.text and block != "All")

    def sentences(self):
        about = r"about ([\d,]+)"
        for pattern, name in (
            (f"The data hold {about}", self.all),
            (f"There are now {about}", self.all),
            (f"This upload added {about}", ("added", self.pack)),
            (f"Episode type is missing from {about}", ("type", "Missing")),
            (f"The screen separates {about}", ("cases", self.pack)),
            (f"The cohort has {about}", ("cohort", self.pack)),
        ):
            for number in re.findall(pattern, self.text):
                self.see(name, number)
        for outcome, events in re.findall(f"‘([^’]+)’ is Yes in {about}", self.text):
            self.see((outcome, "Outcome known", "events"), events)
        later = f"model of ‘([^’]+)’ [^‘]*? That is from {about} records, {about} with"
        for outcome, records, events in re.findall(later, self.text):
            self.see((outcome, "Later", "records"), records)
            self.see((outcome, "Later", "events"), events)
