"""How spells were made, in words from which a report's reader could do it again."""

from collections.abc import Iterator

from cmr_desktop.core.statements import ColumnName, Listed, Statement, Value
from cmr_desktop.core.wording import describe_day
from cmr_desktop.records.choices import Spells
from cmr_desktop.records.scores import published_scores
from cmr_desktop.records.shaping.frame import Frame
from cmr_desktop.records.spells.fields import Fields
from cmr_desktop.records.spells.making import DIED, EARLIER, EMERGENCY, READMISSION, STAY
from cmr_desktop.records.spells.pathways import READMISSION_DAYS


def spell_definitions(frame: Frame, rule: Spells) -> Iterator[tuple[Value, Value]]:
    fields = Fields.of(frame, rule)
    keys = fields.named("patient", "provider", "spell" if fields.named("spell") else "admitted")
    template = (
        "A record is a hospital spell: the episodes that share {keys}. It has the admission and "
        "principal diagnosis of the first, the discharge of the last, and the codes of them all."
    )
    yield "Spells", Statement.of(template, keys=Listed.of(map(ColumnName, keys)))
    until = describe_day(rule.complete_until) if rule.complete_until else "the last admissions"
    meanings = {
        STAY: "Days from admission to discharge.",
        DIED: "1 if the discharge was a death or a stillbirth.",
        EMERGENCY: "1 if the admission method is 21 to 25, 28, or 2A to 2D, or says emergency.",
        EARLIER: "The patient’s earlier emergency admissions, from the start of the data.",
        READMISSION: f"1 if the patient was admitted as an emergency 0 to {READMISSION_DAYS} days "
        "after discharge. A transfer is no readmission, and the days run from the discharge that "
        "ends the whole stay. Missing after a death, with no patient ID, or if those days run past "
        f"{until}.",
    }
    for score in published_scores():
        which = "all the diagnoses" if score.diagnoses == "all" else "the secondary diagnoses"
        meanings[score.name] = f"{score.title}, on {which} of the spell’s episodes. {score.source}"
    yield from ((f"‘{name}’", meaning) for name, meaning in meanings.items())
