from boatyard.model.builder import Build


def ingress(b: Build) -> None:
    pass
