import threading

from cmr_desktop.core.errors import InputError
from cmr_desktop.ui.jobs import Job


def until_cancelled(progress):
    assert progress.cancelled.wait(10)
    return "too late"


def test_work_runs_off_the_windows_thread_and_is_delivered_on_it(window, settle):
    seen = []
    job = Job(
        lambda _: threading.get_ident(), lambda ident: seen.extend([ident, threading.get_ident()])
    )
    window.workspace.jobs.start_long(job)
    settle()
    assert seen[0] != seen[1] == threading.get_ident()


def test_the_latest_short_job_wins_while_a_long_one_runs(window, settle, qtbot):
    jobs, results = window.workspace.jobs, []
    long = jobs.start_long(Job(until_cancelled, results.append))
    jobs.start_short("mesh", Job(until_cancelled, results.append))
    jobs.start_short("mesh", Job(lambda _: "latest", results.append))
    qtbot.waitUntil(lambda: bool(results))
    long.cancel()
    settle()
    assert results == ["latest"]


def test_a_problem_is_shown_in_place_and_a_fault_is_raised(window, settle, qtbot):
    def refuse(_):
        raise InputError("Choose a file.")

    problems = []
    with qtbot.captureExceptions() as faults:
        window.workspace.jobs.start_long(Job(refuse, on_problem=problems.append))
        window.workspace.jobs.start_long(Job(lambda _: 1 / 0, on_problem=problems.append))
        settle()
    assert (problems, [kind for kind, *_ in faults]) == (["Choose a file."], [ZeroDivisionError])
