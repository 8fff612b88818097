"""A group's warm pool, between a task's field and the API."""

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.mixed_instances import Settings

SETTINGS = {
    "min_size": "MinSize",
    "max_group_prepared_capacity": "MaxGroupPreparedCapacity",
    "pool_state": "PoolState",
}
NO_LIMIT = -1


def read(pool: Json) -> Settings:
    """Only a pool that is being deleted has a status."""
    if not pool or pool.get("Status"):
        return {}
    has = {"MinSize": 0, **pool}
    return {name: has[key] for name, key in SETTINGS.items() if has.get(key, NO_LIMIT) != NO_LIMIT}


def put(aws: Aws, group: str, wanted: Settings) -> None:
    pool = {"max_group_prepared_capacity": NO_LIMIT, **wanted}
    settings = {SETTINGS[name]: value for name, value in pool.items()}
    aws.autoscaling.put_warm_pool(AutoScalingGroupName=group, **settings)
