from datetime import date

from cmr_desktop.records.choices import Choices, EventWithin
from cmr_desktop.records.next_upload import Recipe
from tests.prediction_data import extract_of, stays


def test_a_later_upload_is_not_bound_by_the_end_of_the_firsts_follow_up():
    rule = EventWithin(
        name="Back", patient="Patient ID", start="Admission date", complete_until=date(2024, 6, 1)
    )
    recipe = Recipe.of(extract_of(stays(200), Choices(derived=(rule,))))
    assert recipe.choices.derived == (rule.but(complete_until=None),)
