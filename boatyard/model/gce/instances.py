from boatyard.model.builder import Build


def instances(b: Build) -> None:
    pass
