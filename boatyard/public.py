"""The names that `from boatyard import ...` gives. Later releases keep each of them."""

from boatyard.api import Cluster
from boatyard.cloudup.options import Options
from boatyard.cloudup.plan import Action, Change, Plan
from boatyard.cloudup.planner import PlanError
from boatyard.cloudup.platform import Platform
from boatyard.cloudup.progress import Applying, Event, Notice, Planned, StepProgress
from boatyard.cloudup.saved_plan import SavedPlan, StalePlanError
from boatyard.cloudup.writing import ApplyError, Result
from boatyard.errors import BoatyardError
from boatyard.operate.assets.asset import Asset, AssetList
from boatyard.operate.fleet.comparison import Comparison
from boatyard.operate.fleet.preview import ClusterPreview, Fleet, FleetPlan
from boatyard.operate.keypairs.calls import KeyOptions, Keypairs
from boatyard.operate.keypairs.listing import KeypairInfo
from boatyard.operate.keypairs.rotation import Rotation
from boatyard.operate.kops_import import KopsImport
from boatyard.operate.roll.instance import InstanceDeletion
from boatyard.operate.roll.run import RollOptions, RollPlanned, RollReport
from boatyard.operate.secrets.secrets import Secret, SecretChange
from boatyard.operate.secrets.ssh_keys import SshKey
from boatyard.operate.snapshots import EtcdSnapshot, Restore
from boatyard.operate.spec_store import SpecChange, SpecStore
from boatyard.operate.starter.flags import ClusterFlags
from boatyard.operate.terraform import WrittenTerraform
from boatyard.operate.upgrade import Upgrade
from boatyard.operate.validate import Validation
from boatyard.platforms.plugins import Plugin
from boatyard.spec.problems import SpecError
from boatyard.tasks.lifecycle import Lifecycle, Lifecycles, Phase

__all__ = [
    "Action",
    "ApplyError",
    "Applying",
    "Asset",
    "AssetList",
    "BoatyardError",
    "Change",
    "Cluster",
    "ClusterFlags",
    "ClusterPreview",
    "Comparison",
    "EtcdSnapshot",
    "Event",
    "Fleet",
    "FleetPlan",
    "InstanceDeletion",
    "KeyOptions",
    "KeypairInfo",
    "Keypairs",
    "KopsImport",
    "Lifecycle",
    "Lifecycles",
    "Notice",
    "Options",
    "Phase",
    "Plan",
    "PlanError",
    "Planned",
    "Platform",
    "Plugin",
    "Restore",
    "Result",
    "RollOptions",
    "RollPlanned",
    "RollReport",
    "Rotation",
    "SavedPlan",
    "Secret",
    "SecretChange",
    "SpecChange",
    "SpecError",
    "SpecStore",
    "SshKey",
    "StalePlanError",
    "StepProgress",
    "Upgrade",
    "Validation",
    "WrittenTerraform",
]
