from boatyard.spec.base import Model


class ClusterComponents(Model):
    pass


class GroupComponents(Model):
    pass
