from boatyard.spec.base import Model


class ClusterAddons(Model):
    pass


class GroupAddons(Model):
    pass
