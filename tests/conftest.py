import sys

import pytest
from hypothesis import HealthCheck, settings

import tinynn as tn
from tinynn._native import info

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=tn.build_info()["available"])
def isa(request):
    """Runs a test once for each instruction set that this CPU has."""
    before = tn.build_info()["isa"]
    info.select_isa(request.param)
    yield request.param
    info.select_isa(before)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """pyarrow takes its time zones from Windows, and wine has none to give."""
    try:
        return (yield)
    except ValueError as error:
        if sys.platform == "win32" and "Cannot locate or parse timezone" in str(error):
            pytest.skip("pyarrow has no time zones here")
        raise
