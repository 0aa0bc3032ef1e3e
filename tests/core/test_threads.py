import numpy as np  # noqa: F401  (loads the library whose threads are counted)
from threadpoolctl import threadpool_info, threadpool_limits

from cmr_desktop.core.threads import thread_team


def algebra_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_one_job_ending_does_not_lift_anothers_limit():
    with threadpool_limits(2, "blas"):
        first, second = thread_team(1), thread_team(1)
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert algebra_threads() == 1
        assert algebra_threads() == 2
