import pandas as pd

from tests.map_data import demo_frame


def test_the_demo_has_the_papers_shape_and_follows_its_seed():
    frame = demo_frame()
    dates = pd.to_datetime(frame["Event Date"])
    assert frame.shape == (11_000, 9)
    assert (frame["Practice ID"].nunique(), (dates.max() - dates.min()).days) == (230, 41)
    assert frame.equals(demo_frame())
    assert not frame.equals(demo_frame(seed=1))


def test_follow_up_visits_keep_the_patient_and_condition():
    visits = demo_frame(2000, patients=True).groupby("Patient ID")
    assert (visits.size() > 1).sum() > 200
    assert (visits[["Age", "Gender", "Practice ID", "Read Code"]].nunique() == 1).all(axis=None)
