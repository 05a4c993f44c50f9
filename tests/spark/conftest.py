import runpy
from pathlib import Path

import pytest

CLUSTER = Path(__file__).resolve().parents[2] / "examples" / "spark" / "local_cluster.py"


@pytest.fixture(scope="session")
def spark():
    """One cluster for all tests: it takes longer to start than they take to run."""
    with runpy.run_path(str(CLUSTER))["local_cluster"]() as session:
        yield session
