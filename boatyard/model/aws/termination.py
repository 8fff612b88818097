from boatyard.model.builder import Build


def termination(b: Build) -> None:
    pass
