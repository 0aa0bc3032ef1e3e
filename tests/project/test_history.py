from dataclasses import replace

from cmr_desktop.project.history import History
from cmr_desktop.project.project import Change


def show(place, gesture=""):
    return Change(f"Show {place}", lambda project: replace(project, shown_map=place), gesture)


def test_a_gesture_undoes_in_one_step_and_the_audit_trail_only_grows():
    history = History()
    for change in (show(1), show(2, "slide"), show(3, "slide")):
        history.apply(change)
    history.undo()
    assert (history.project.shown_map, history.next_redo) == (1, "Show 3")
    history.redo()
    assert history.project.shown_map == 3
    assert len(history.audit) == 5


def test_a_new_change_ends_redo():
    history = History()
    history.apply(show(1))
    history.undo()
    history.apply(show(2))
    history.redo()
    assert (history.project.shown_map, history.next_redo) == (2, None)
