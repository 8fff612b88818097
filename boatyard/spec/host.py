from boatyard.spec.base import Model


class ClusterHost(Model):
    pass


class GroupHost(Model):
    pass
