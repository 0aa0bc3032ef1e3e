"""What a project saves of the weekly update."""

from cmr_desktop.core.schema import Classes, Schema
from cmr_desktop.surveillance import rates_stored
from cmr_desktop.surveillance.calendar import Calendar
from cmr_desktop.surveillance.cases import Cases
from cmr_desktop.surveillance.conditions import Conditions
from cmr_desktop.surveillance.estimation import Accuracy
from cmr_desktop.surveillance.expectation import Expectation
from cmr_desktop.surveillance.faults import Cause
from cmr_desktop.surveillance.lapses import Silence, Worsening
from cmr_desktop.surveillance.lateness import Lateness
from cmr_desktop.surveillance.limits import Limits
from cmr_desktop.surveillance.mergers import Merger
from cmr_desktop.surveillance.result import NewCode, Trends, Update
from cmr_desktop.surveillance.series import Series
from cmr_desktop.surveillance.settings import Condition, WeeklySettings
from cmr_desktop.surveillance.signals import Level, Note, Signal
from cmr_desktop.surveillance.watching import Watch

# Those that format 1 had keep its names.
_CLASSES: Classes = {
    "clustermap.Condition": (Condition, "name read snomed icd children declined"),
    "clustermap.NewCode": (NewCode, "title records"),
    "clustermap.WeeklySettings": (WeeklySettings,
        "conditions region excluded rates method false_alarms years nation"),
    "surveillance.Accuracy": (Accuracy, "kinds tested recorded estimated error"),
    "surveillance.Calendar": (Calendar, "days weeks is_holiday weights closed step"),
    "surveillance.Cases": (Cases,
        "records calendar conditions episodes exposure band region mergers"),
    "surveillance.Cause": (Cause, "what column sources"),
    "surveillance.Conditions": (Conditions, "names members lone_codes"),
    "surveillance.Expectation": (Expectation, "mean dispersion"),
    "surveillance.Lateness": (Lateness, "places to_come doubt"),
    "surveillance.Level": (Level, "ALERT WATCH"),
    "surveillance.Limits": (Limits, "expected carried"),
    "surveillance.Merger": (Merger, "practice into week"),
    "surveillance.Note": (Note, "condition monday text is_dismissed bands region"),
    "surveillance.Series": (Series, "condition first_band last_band region first counts limits"),
    "surveillance.Signal": (Signal,
        "condition week level bands region observed expected chance practices reporting largest "
        "detectable is_steady cause"),
    "surveillance.Silence": (Silence, "practice last_day expected"),
    "surveillance.Trends": (Trends,
        "cases watch silences worsenings undated first_new in_use accuracy lateness has_types"),
    "surveillance.Update": (Update,
        "records settings episodes uploads latest chance new_codes absent_practices trends "
        "seconds set_aside coverage accepted notes"),
    "surveillance.Watch": (Watch, "series weeks signals examined history years detectable"),
    "surveillance.Worsening": (Worsening, "role label before now"),
}  # fmt: skip

SCHEMA = Schema("weekly", {**_CLASSES, **rates_stored.CLASSES}, [rates_stored.from_totals])
