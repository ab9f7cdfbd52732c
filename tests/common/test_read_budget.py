import contextlib
import contextvars

import pytest

from gateway.common.read_budget import OverBudget, ReadBudget, hold, release


def test_a_large_job_leaves_each_other_job_its_own_part():
    budget = ReadBudget(own=10, shared=100)
    with budget.job():
        hold(110)
        with budget.job():
            hold(10)
        with pytest.raises(OverBudget), budget.job():
            hold(11)
    assert budget.shared == 100


def test_a_job_that_ignores_the_refusal_fails_all_the_same():
    with pytest.raises(OverBudget), ReadBudget(own=1, shared=1).job(), contextlib.suppress(OverBudget):
        hold(3)


def test_a_task_that_outlives_its_job_draws_nothing():
    budget = ReadBudget(own=0, shared=100)
    with budget.job():
        inherited = contextvars.copy_context()
    inherited.run(hold, 50)
    assert budget.shared == 100


def test_a_job_may_read_any_number_of_replies_that_each_fit():
    budget = ReadBudget(own=10, shared=100)
    with budget.job():
        hold(30)
        for _ in range(5):
            hold(80)
            assert budget.shared == 0
            release(80)
        assert budget.shared == 80
    assert budget.shared == 100
