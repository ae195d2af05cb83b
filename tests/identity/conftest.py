import pytest

import sellion


@pytest.fixture(scope="session")
def eileen(astronaut):
    return sellion.analyze(astronaut)[0]


@pytest.fixture(scope="session")
def grace(grace_hopper):
    return sellion.analyze(grace_hopper)[0]
