from boatyard.clouds.storage import open_storage


def test_a_deletion_between_pages_hides_no_other_object(google):
    storage = open_storage("gs://paged", region="us-central1", project="example-project")
    storage.create()
    for name in "abc":
        storage.write(name, b"", replacing=None)
    objects = google.client("storage").objects()

    first = objects.list(bucket="paged", maxResults=1).execute()
    objects.delete(bucket="paged", object="a").execute()
    rest = objects.list(bucket="paged", pageToken=first["nextPageToken"]).execute()

    assert [item["name"] for item in (*first["items"], *rest["items"])] == ["a", "b", "c"]
