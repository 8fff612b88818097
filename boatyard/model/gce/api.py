from boatyard.model.builder import Build


def api(b: Build) -> None:
    pass
