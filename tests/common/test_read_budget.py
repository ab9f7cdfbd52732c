import contextlib
import contextvars

import pytest

from gateway.common.read_budget import OverBudget, ReadBudget, spend


def test_a_large_job_leaves_each_other_job_its_own_part():
    budget = ReadBudget(own=10, shared=100)
    with budget.job():
        spend(110)
        with budget.job():
            spend(10)
        with pytest.raises(OverBudget), budget.job():
            spend(11)
    assert budget.shared == 100


def test_a_job_that_ignores_the_refusal_fails_all_the_same():
    with pytest.raises(OverBudget), ReadBudget(own=1, shared=1).job(), contextlib.suppress(OverBudget):
        spend(3)


def test_a_task_that_outlives_its_job_draws_nothing():
    budget = ReadBudget(own=0, shared=100)
    with budget.job():
        inherited = contextvars.copy_context()
    inherited.run(spend, 50)
    assert budget.shared == 100
