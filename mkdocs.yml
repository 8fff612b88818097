site_name: boatyard
theme:
  name: readthedocs
  # It would load highlight.js from another site.
  highlightjs: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start here: index.md
  - Guides:
      - guides/first-cluster-aws.md
      - guides/first-cluster-gce.md
      - guides/first-cluster-gke.md
      - guides/coming-from-kops.md
      - guides/write-a-spec.md
      - guides/review-a-change.md
      - guides/preview-a-fleet.md
      - guides/grant-permissions.md
      - guides/use-terraform.md
      - guides/use-a-mirror.md
      - guides/expose-services.md
      - guides/upgrade-and-roll.md
      - guides/manage-keys-and-secrets.md
      - guides/restore-etcd.md
      - guides/watch-for-drift.md
      - guides/delete-a-cluster.md
      - guides/upgrade-from-0.1.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/spec.md
      - reference/compatibility.md
      - reference/safety.md
      - reference/warnings.md
      - reference/state.md
      - reference/aws.md
      - reference/gce.md
      - reference/gke.md
      - reference/addons.md
      - reference/python-api.md
      - reference/sandbox.md
  - Internals:
      - internals/architecture.md
      - internals/boot.md
      - internals/adding-a-kind.md
      - internals/testing.md
      - internals/performance.md
