from boatyard.model.builder import Build


def etcd(b: Build) -> None:
    pass
