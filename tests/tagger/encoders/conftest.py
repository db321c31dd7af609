import pytest

from tests.tagger.encoders.tiny import sample_photos, write_model


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "model")


@pytest.fixture(scope="session")
def photos():
    return sample_photos()
