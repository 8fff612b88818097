from boatyard.model.builder import Build


def iam(b: Build) -> None:
    pass
