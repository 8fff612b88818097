from boatyard.model.builder import Build


def network(b: Build) -> None:
    pass
