from boatyard.model.builder import Build


def firewall(b: Build) -> None:
    pass
