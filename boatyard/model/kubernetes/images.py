"""Images' full names, and where `assets.containerRegistry` or `containerProxy` has them.

Only kubeadm renames its images, to MIRROR/NAME:TAG. Other pods keep their images' names, and
containerd's `hosts.toml` sends the pull to MIRROR/PATH:TAG. The kubelet chooses credentials by the
image's name, so it offers none for the mirror. The images of hooks, warm pools and etcd are
mirrored from any registry.
"""

import re
from collections.abc import Iterable

from boatyard.spec.kinds.components import Assets

REGISTRIES = ("docker.io", "ghcr.io", "nvcr.io", "public.ecr.aws", "quay.io", "registry.k8s.io")
"""Where any add-on's images come from. All are mirrored, so turning one on rolls no node."""


def full_name(image: str) -> str:
    """Add the registry and the tag to an image's short name, since ctr needs both."""
    first, slash, _ = image.partition("/")
    if not slash:
        image = f"docker.io/library/{image}"
    elif not re.search(r"[.:]|^localhost$", first):
        image = f"docker.io/{image}"
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"


def registry_of(image: str) -> str:
    return full_name(image).partition("/")[0]


def mirror(assets: Assets) -> str | None:
    """Return the spec's registry or proxy, as HOST or HOST/PREFIX."""
    given = assets.container_registry or assets.container_proxy
    return given and full_name(f"{given}/image").rpartition("/")[0]


def mirrored_registries(assets: Assets, images: Iterable[str] = ()) -> list[str]:
    """Return the registries that the mirror stands in for, on a node that also pulls `images`."""
    if not (place := mirror(assets)):
        return []
    others = set(map(registry_of, images)) - {place.partition("/")[0]}
    return sorted({*REGISTRIES, *others} - {place})


def location(assets: Assets, image: str, named_by_host: bool = False) -> str:
    """Return where a node pulls an image. `named_by_host` is for a hook's or a warm pool's."""
    image, place = full_name(image), mirror(assets)
    registry, _, path = image.partition("/")
    is_mirrored = registry in mirrored_registries(assets, [image] if named_by_host else [])
    return f"{place}/{path}" if is_mirrored and not image.startswith(f"{place}/") else image
