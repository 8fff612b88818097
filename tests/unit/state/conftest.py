import pytest

from boatyard.clouds.storage import open_storage


@pytest.fixture(params=["folder", "s3", "gcs"])
def missing(request, tmp_path):
    if request.param == "folder":
        return open_storage(str(tmp_path / "a" / "store"))
    if request.param == "gcs":
        request.getfixturevalue("google").set_page_size(2)
        return open_storage("gs://bucket/a/store/", region="us-west1", project="example-project")
    request.getfixturevalue("aws")
    return open_storage("s3://bucket/a/store/", region="eu-west-1")


@pytest.fixture
def storage(missing):
    missing.create()
    return missing
