import pytest

from tests.support.queue import CURVE, TRIO, hosting


@pytest.fixture
def host():
    """Three small cores, with CURVE loaded."""
    with hosting(TRIO) as host:
        host.accelerator.load_curve(CURVE)
        yield host
