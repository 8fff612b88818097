from boatyard.spec.base import Model


class ClusterRolling(Model):
    pass


class GroupRolling(Model):
    pass
