import pytest
from hypothesis import HealthCheck, settings

from ecc_soc.driver.simulated import open_simulation
from tests.support.raw import OnModel, OnRtl

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def rtl():
    """The default peripheral, fresh from reset."""
    simulation = open_simulation("default")
    yield OnRtl(simulation)
    simulation.close()


@pytest.fixture(params=["model", "rtl"])
def core(request):
    return OnModel() if request.param == "model" else request.getfixturevalue("rtl")


@pytest.fixture
def undrawn(monkeypatch):
    """Saves the second that the explorer's plots take, where they are beside the point."""
    monkeypatch.setattr("fpmm.explore.sweep._write_plots", lambda *_, **__: {})
