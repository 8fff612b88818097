# Written by boatyard. Change the cluster's spec and render again: edits here are overwritten.

terraform {
  required_version = ">= 1.5.0"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = ">= 7.0.0, < 8.0.0"
    }
  }
}

provider "google" {
  project = "example-project"
  region  = "us-central1"
}

locals {
  cluster_name = "gce-private.example.com"
  project      = "example-project"
  region       = "us-central1"
}

output "cluster_name" {
  value = local.cluster_name
}

output "project" {
  value = local.project
}

output "region" {
  value = local.region
}

data "google_compute_image" "ubuntu-os-cloud--family--ubuntu-2604-lts-amd64" {
  project = "ubuntu-os-cloud"
  family  = "ubuntu-2604-lts-amd64"
}

data "google_dns_managed_zones" "example-com" {}

resource "google_compute_address" "api-us-central1-gce-private-example-com" {
  name         = "api-us-central1-gce-private-example-com"
  description  = "boatyard.io/owner=9325b99cbca201a1"
  project      = "example-project"
  region       = "us-central1"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.us-central1-gce-private-example-com.id
  purpose      = "SHARED_LOADBALANCER_VIP"
}

resource "google_compute_address" "member-control-plane-a-gce-private-example-com" {
  name         = "member-control-plane-a-gce-private-example-com"
  description  = "boatyard.io/owner=9325b99cbca201a1"
  project      = "example-project"
  region       = "us-central1"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.us-central1-gce-private-example-com.id
  purpose      = "GCE_ENDPOINT"

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_address" "member-control-plane-b-gce-private-example-com" {
  name         = "member-control-plane-b-gce-private-example-com"
  description  = "boatyard.io/owner=9325b99cbca201a1"
  project      = "example-project"
  region       = "us-central1"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.us-central1-gce-private-example-com.id
  purpose      = "GCE_ENDPOINT"

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_address" "member-control-plane-c-gce-private-example-com" {
  name         = "member-control-plane-c-gce-private-example-com"
  description  = "boatyard.io/owner=9325b99cbca201a1"
  project      = "example-project"
  region       = "us-central1"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.us-central1-gce-private-example-com.id
  purpose      = "GCE_ENDPOINT"

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "a-etcd-events-gce-private-example-com" {
  name        = "a-etcd-events-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  zone        = "us-central1-a"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "a-etcd-main-gce-private-example-com" {
  name        = "a-etcd-main-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  zone        = "us-central1-a"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "b-etcd-events-gce-private-example-com" {
  name        = "b-etcd-events-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  zone        = "us-central1-b"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "b-etcd-main-gce-private-example-com" {
  name        = "b-etcd-main-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  zone        = "us-central1-b"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "c-etcd-events-gce-private-example-com" {
  name        = "c-etcd-events-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  zone        = "us-central1-c"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "c-etcd-main-gce-private-example-com" {
  name        = "c-etcd-main-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  zone        = "us-central1-c"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_firewall" "https-api-gce-private-example-com" {
  name          = "https-api-gce-private-example-com"
  description   = "boatyard.io/owner=9325b99cbca201a1"
  project       = "example-project"
  network       = google_compute_network.gce-private-example-com.id
  source_ranges = ["10.0.0.0/8"]
  target_tags   = ["gce-private-example-com-k8s-io-role-control-plane"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["443"]
  }
}

resource "google_compute_firewall" "lb-health-checks-gce-private-example-com" {
  name        = "lb-health-checks-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  network     = google_compute_network.gce-private-example-com.id
  target_tags = ["gce-private-example-com-k8s-io-role-control-plane"]
  priority    = 1000
  disabled    = false

  source_ranges = [
    "130.211.0.0/22",
    "209.85.152.0/22",
    "209.85.204.0/22",
    "35.191.0.0/16",
  ]

  allow {
    protocol = "tcp"
    ports    = ["443"]
  }
}

resource "google_compute_firewall" "master-to-master-gce-private-example-com" {
  name        = "master-to-master-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  network     = google_compute_network.gce-private-example-com.id
  source_tags = ["gce-private-example-com-k8s-io-role-control-plane"]
  target_tags = ["gce-private-example-com-k8s-io-role-control-plane"]
  priority    = 1000
  disabled    = false

  allow {
    protocol = "ah"
  }

  allow {
    protocol = "esp"
  }

  allow {
    protocol = "icmp"
  }

  allow {
    protocol = "sctp"
  }

  allow {
    protocol = "tcp"
  }

  allow {
    protocol = "udp"
  }
}

resource "google_compute_firewall" "master-to-node-gce-private-example-com" {
  name        = "master-to-node-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  network     = google_compute_network.gce-private-example-com.id
  source_tags = ["gce-private-example-com-k8s-io-role-control-plane"]
  target_tags = ["gce-private-example-com-k8s-io-role-node"]
  priority    = 1000
  disabled    = false

  allow {
    protocol = "ah"
  }

  allow {
    protocol = "esp"
  }

  allow {
    protocol = "icmp"
  }

  allow {
    protocol = "sctp"
  }

  allow {
    protocol = "tcp"
  }

  allow {
    protocol = "udp"
  }
}

resource "google_compute_firewall" "node-to-master-gce-private-example-com" {
  name        = "node-to-master-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  network     = google_compute_network.gce-private-example-com.id
  source_tags = ["gce-private-example-com-k8s-io-role-node"]
  target_tags = ["gce-private-example-com-k8s-io-role-control-plane"]
  priority    = 1000
  disabled    = false

  allow {
    protocol = "tcp"
    ports    = ["10249"]
  }

  allow {
    protocol = "tcp"
    ports    = ["10250"]
  }

  allow {
    protocol = "tcp"
    ports    = ["10257"]
  }

  allow {
    protocol = "tcp"
    ports    = ["10259"]
  }

  allow {
    protocol = "tcp"
    ports    = ["4240"]
  }

  allow {
    protocol = "tcp"
    ports    = ["443"]
  }

  allow {
    protocol = "tcp"
    ports    = ["5473"]
  }

  allow {
    protocol = "tcp"
    ports    = ["9100"]
  }

  allow {
    protocol = "udp"
    ports    = ["4789"]
  }

  allow {
    protocol = "udp"
    ports    = ["8472"]
  }
}

resource "google_compute_firewall" "node-to-node-gce-private-example-com" {
  name        = "node-to-node-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  network     = google_compute_network.gce-private-example-com.id
  source_tags = ["gce-private-example-com-k8s-io-role-node"]
  target_tags = ["gce-private-example-com-k8s-io-role-node"]
  priority    = 1000
  disabled    = false

  allow {
    protocol = "ah"
  }

  allow {
    protocol = "esp"
  }

  allow {
    protocol = "icmp"
  }

  allow {
    protocol = "sctp"
  }

  allow {
    protocol = "tcp"
  }

  allow {
    protocol = "udp"
  }
}

resource "google_compute_firewall" "ssh-external-to-master-gce-private-example-com" {
  name          = "ssh-external-to-master-gce-private-example-com"
  description   = "boatyard.io/owner=9325b99cbca201a1"
  project       = "example-project"
  network       = google_compute_network.gce-private-example-com.id
  source_ranges = ["10.0.0.0/8"]
  target_tags   = ["gce-private-example-com-k8s-io-role-control-plane"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_firewall" "ssh-external-to-node-gce-private-example-com" {
  name          = "ssh-external-to-node-gce-private-example-com"
  description   = "boatyard.io/owner=9325b99cbca201a1"
  project       = "example-project"
  network       = google_compute_network.gce-private-example-com.id
  source_ranges = ["10.0.0.0/8"]
  target_tags   = ["gce-private-example-com-k8s-io-role-node"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_forwarding_rule" "api-us-central1-gce-private-example-com" {
  name                  = "api-us-central1-gce-private-example-com"
  description           = "boatyard.io/owner=9325b99cbca201a1"
  project               = "example-project"
  region                = "us-central1"
  load_balancing_scheme = "INTERNAL"
  ip_address            = google_compute_address.api-us-central1-gce-private-example-com.address
  ip_protocol           = "TCP"
  ports                 = ["443"]
  backend_service       = google_compute_region_backend_service.api-gce-private-example-com.id
  subnetwork            = google_compute_subnetwork.us-central1-gce-private-example-com.id
}

resource "google_compute_instance_group_manager" "a-control-plane-a-gce-private-example-com" {
  name               = "a-control-plane-a-gce-private-example-com"
  description        = "boatyard.io/owner=9325b99cbca201a1"
  project            = "example-project"
  zone               = "us-central1-a"
  base_instance_name = "control-plane-a"
  target_size        = 1

  depends_on = [
    google_compute_router_nat.nat-gce-private-example-com,
    google_project_iam_member.serviceaccount-control-plane,
    google_service_account.control-plane,
    google_storage_bucket_iam_member.serviceaccount-control-plane,
    google_storage_bucket_iam_member.serviceaccount-control-plane-join,
    google_storage_bucket_iam_member.serviceaccount-control-plane-list,
    google_storage_bucket_iam_member.serviceaccount-control-plane-nodes,
    google_storage_bucket_iam_member.serviceaccount-control-plane-snapshots,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.control-plane-a-gce-private-example-com.id
  }

  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
  }

  lifecycle {
    ignore_changes = [named_port]
  }
}

resource "google_compute_instance_group_manager" "a-nodes-gce-private-example-com" {
  name               = "a-nodes-gce-private-example-com"
  description        = "boatyard.io/owner=9325b99cbca201a1"
  project            = "example-project"
  zone               = "us-central1-a"
  base_instance_name = "nodes"
  target_size        = 1

  depends_on = [
    google_compute_router_nat.nat-gce-private-example-com,
    google_service_account.node,
    google_storage_bucket_iam_member.serviceaccount-node,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.nodes-gce-private-example-com.id
  }

  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
  }

  lifecycle {
    ignore_changes = [named_port]
  }
}

resource "google_compute_instance_group_manager" "b-control-plane-b-gce-private-example-com" {
  name               = "b-control-plane-b-gce-private-example-com"
  description        = "boatyard.io/owner=9325b99cbca201a1"
  project            = "example-project"
  zone               = "us-central1-b"
  base_instance_name = "control-plane-b"
  target_size        = 1

  depends_on = [
    google_compute_router_nat.nat-gce-private-example-com,
    google_project_iam_member.serviceaccount-control-plane,
    google_service_account.control-plane,
    google_storage_bucket_iam_member.serviceaccount-control-plane,
    google_storage_bucket_iam_member.serviceaccount-control-plane-join,
    google_storage_bucket_iam_member.serviceaccount-control-plane-list,
    google_storage_bucket_iam_member.serviceaccount-control-plane-nodes,
    google_storage_bucket_iam_member.serviceaccount-control-plane-snapshots,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.control-plane-b-gce-private-example-com.id
  }

  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
  }

  lifecycle {
    ignore_changes = [named_port]
  }
}

resource "google_compute_instance_group_manager" "b-nodes-gce-private-example-com" {
  name               = "b-nodes-gce-private-example-com"
  description        = "boatyard.io/owner=9325b99cbca201a1"
  project            = "example-project"
  zone               = "us-central1-b"
  base_instance_name = "nodes"
  target_size        = 1

  depends_on = [
    google_compute_router_nat.nat-gce-private-example-com,
    google_service_account.node,
    google_storage_bucket_iam_member.serviceaccount-node,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.nodes-gce-private-example-com.id
  }

  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
  }

  lifecycle {
    ignore_changes = [named_port]
  }
}

resource "google_compute_instance_group_manager" "c-control-plane-c-gce-private-example-com" {
  name               = "c-control-plane-c-gce-private-example-com"
  description        = "boatyard.io/owner=9325b99cbca201a1"
  project            = "example-project"
  zone               = "us-central1-c"
  base_instance_name = "control-plane-c"
  target_size        = 1

  depends_on = [
    google_compute_router_nat.nat-gce-private-example-com,
    google_project_iam_member.serviceaccount-control-plane,
    google_service_account.control-plane,
    google_storage_bucket_iam_member.serviceaccount-control-plane,
    google_storage_bucket_iam_member.serviceaccount-control-plane-join,
    google_storage_bucket_iam_member.serviceaccount-control-plane-list,
    google_storage_bucket_iam_member.serviceaccount-control-plane-nodes,
    google_storage_bucket_iam_member.serviceaccount-control-plane-snapshots,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.control-plane-c-gce-private-example-com.id
  }

  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
  }

  lifecycle {
    ignore_changes = [named_port]
  }
}

resource "google_compute_instance_group_manager" "c-nodes-gce-private-example-com" {
  name               = "c-nodes-gce-private-example-com"
  description        = "boatyard.io/owner=9325b99cbca201a1"
  project            = "example-project"
  zone               = "us-central1-c"
  base_instance_name = "nodes"
  target_size        = 1

  depends_on = [
    google_compute_router_nat.nat-gce-private-example-com,
    google_service_account.node,
    google_storage_bucket_iam_member.serviceaccount-node,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.nodes-gce-private-example-com.id
  }

  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
  }

  lifecycle {
    ignore_changes = [named_port]
  }
}

resource "google_compute_instance_template" "control-plane-a-gce-private-example-com" {
  description    = "boatyard.io/owner=9325b99cbca201a1 boatyard.io/name=control-plane-a-gce-private-example-com boatyard.io/image=ubuntu-os-cloud/family/ubuntu-2604-lts-amd64"
  project        = "example-project"
  name_prefix    = "control-plane-a-gce-private-e-u56dpm-"
  machine_type   = "e2-standard-2"
  can_ip_forward = true
  tags           = ["gce-private-example-com-k8s-io-role-control-plane"]

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-instance-group"     = "control-plane-a"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  metadata = {
    "cluster-name"                    = "gce-private.example.com"
    "kops-k8s-io-instance-group-name" = "control-plane-a"
    "user-data"                       = file("${path.module}/data/google_compute_instance_template_control-plane-a-gce-private-example-com_metadata_user-data")
  }

  depends_on = [
    google_storage_bucket_object.control-plane--boot--355d107522ad62c1-config-json,
    google_storage_bucket_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  disk {
    boot         = true
    auto_delete  = true
    type         = "PERSISTENT"
    source_image = data.google_compute_image.ubuntu-os-cloud--family--ubuntu-2604-lts-amd64.id
    disk_size_gb = 64
    disk_type    = "pd-standard"
  }

  network_interface {
    subnetwork = google_compute_subnetwork.us-central1-gce-private-example-com.id
    network_ip = google_compute_address.member-control-plane-a-gce-private-example-com.address
  }

  service_account {
    email = google_service_account.control-plane.email

    scopes = [
      "https://www.googleapis.com/auth/compute",
      "https://www.googleapis.com/auth/devstorage.read_write",
      "https://www.googleapis.com/auth/logging.write",
      "https://www.googleapis.com/auth/monitoring",
    ]
  }

  scheduling {
    provisioning_model  = "STANDARD"
    preemptible         = false
    automatic_restart   = true
    on_host_maintenance = "MIGRATE"
  }

  shielded_instance_config {
    enable_secure_boot          = false
    enable_vtpm                 = true
    enable_integrity_monitoring = true
  }

  lifecycle {
    create_before_destroy = true
    ignore_changes        = [name_prefix]
  }
}

resource "google_compute_instance_template" "control-plane-b-gce-private-example-com" {
  description    = "boatyard.io/owner=9325b99cbca201a1 boatyard.io/name=control-plane-b-gce-private-example-com boatyard.io/image=ubuntu-os-cloud/family/ubuntu-2604-lts-amd64"
  project        = "example-project"
  name_prefix    = "control-plane-b-gce-private-e-9s29p5-"
  machine_type   = "e2-standard-2"
  can_ip_forward = true
  tags           = ["gce-private-example-com-k8s-io-role-control-plane"]

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-instance-group"     = "control-plane-b"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  metadata = {
    "cluster-name"                    = "gce-private.example.com"
    "kops-k8s-io-instance-group-name" = "control-plane-b"
    "user-data"                       = file("${path.module}/data/google_compute_instance_template_control-plane-b-gce-private-example-com_metadata_user-data")
  }

  depends_on = [
    google_storage_bucket_object.control-plane--boot--5bfd22a483d27912-config-json,
    google_storage_bucket_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  disk {
    boot         = true
    auto_delete  = true
    type         = "PERSISTENT"
    source_image = data.google_compute_image.ubuntu-os-cloud--family--ubuntu-2604-lts-amd64.id
    disk_size_gb = 64
    disk_type    = "pd-standard"
  }

  network_interface {
    subnetwork = google_compute_subnetwork.us-central1-gce-private-example-com.id
    network_ip = google_compute_address.member-control-plane-b-gce-private-example-com.address
  }

  service_account {
    email = google_service_account.control-plane.email

    scopes = [
      "https://www.googleapis.com/auth/compute",
      "https://www.googleapis.com/auth/devstorage.read_write",
      "https://www.googleapis.com/auth/logging.write",
      "https://www.googleapis.com/auth/monitoring",
    ]
  }

  scheduling {
    provisioning_model  = "STANDARD"
    preemptible         = false
    automatic_restart   = true
    on_host_maintenance = "MIGRATE"
  }

  shielded_instance_config {
    enable_secure_boot          = false
    enable_vtpm                 = true
    enable_integrity_monitoring = true
  }

  lifecycle {
    create_before_destroy = true
    ignore_changes        = [name_prefix]
  }
}

resource "google_compute_instance_template" "control-plane-c-gce-private-example-com" {
  description    = "boatyard.io/owner=9325b99cbca201a1 boatyard.io/name=control-plane-c-gce-private-example-com boatyard.io/image=ubuntu-os-cloud/family/ubuntu-2604-lts-amd64"
  project        = "example-project"
  name_prefix    = "control-plane-c-gce-private-e-j47bti-"
  machine_type   = "e2-standard-2"
  can_ip_forward = true
  tags           = ["gce-private-example-com-k8s-io-role-control-plane"]

  labels = {
    "k8s-io-cluster-name"       = "gce-private-example-com"
    "k8s-io-instance-group"     = "control-plane-c"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
    "team"                      = "platform"
  }

  metadata = {
    "cluster-name"                    = "gce-private.example.com"
    "kops-k8s-io-instance-group-name" = "control-plane-c"
    "user-data"                       = file("${path.module}/data/google_compute_instance_template_control-plane-c-gce-private-example-com_metadata_user-data")
  }

  depends_on = [
    google_storage_bucket_object.control-plane--boot--9a5aff1a2416c0ad-config-json,
    google_storage_bucket_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  disk {
    boot         = true
    auto_delete  = true
    type         = "PERSISTENT"
    source_image = data.google_compute_image.ubuntu-os-cloud--family--ubuntu-2604-lts-amd64.id
    disk_size_gb = 64
    disk_type    = "pd-standard"
  }

  network_interface {
    subnetwork = google_compute_subnetwork.us-central1-gce-private-example-com.id
    network_ip = google_compute_address.member-control-plane-c-gce-private-example-com.address
  }

  service_account {
    email = google_service_account.control-plane.email

    scopes = [
      "https://www.googleapis.com/auth/compute",
      "https://www.googleapis.com/auth/devstorage.read_write",
      "https://www.googleapis.com/auth/logging.write",
      "https://www.googleapis.com/auth/monitoring",
    ]
  }

  scheduling {
    provisioning_model  = "STANDARD"
    preemptible         = false
    automatic_restart   = true
    on_host_maintenance = "MIGRATE"
  }

  shielded_instance_config {
    enable_secure_boot          = false
    enable_vtpm                 = true
    enable_integrity_monitoring = true
  }

  lifecycle {
    create_before_destroy = true
    ignore_changes        = [name_prefix]
  }
}

resource "google_compute_instance_template" "nodes-gce-private-example-com" {
  description    = "boatyard.io/owner=9325b99cbca201a1 boatyard.io/name=nodes-gce-private-example-com boatyard.io/image=ubuntu-os-cloud/family/ubuntu-2604-lts-amd64"
  project        = "example-project"
  name_prefix    = "nodes-gce-private-example-com-"
  machine_type   = "e2-standard-4"
  can_ip_forward = true
  tags           = ["gce-private-example-com-k8s-io-role-node"]

  labels = {
    "k8s-io-cluster-name"   = "gce-private-example-com"
    "k8s-io-instance-group" = "nodes"
    "k8s-io-role-node"      = "node"
    "team"                  = "platform"
  }

  metadata = {
    "cluster-name"                    = "gce-private.example.com"
    "kops-k8s-io-instance-group-name" = "nodes"
    "kube-env"                        = "AUTOSCALER_ENV_VARS: \"arch=amd64;os=linux;os_distribution=ubuntu;node_labels=boatyard.io/instance-group=nodes,node-role.kubernetes.io/node=\""
    "user-data"                       = file("${path.module}/data/google_compute_instance_template_nodes-gce-private-example-com_metadata_user-data")
  }

  depends_on = [
    google_storage_bucket_object.nodes--boot--d1c4b004cc4c32f2-config-json,
    google_storage_bucket_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  disk {
    boot         = true
    auto_delete  = true
    type         = "PERSISTENT"
    source_image = data.google_compute_image.ubuntu-os-cloud--family--ubuntu-2604-lts-amd64.id
    disk_size_gb = 128
    disk_type    = "pd-standard"
  }

  network_interface {
    subnetwork = google_compute_subnetwork.us-central1-gce-private-example-com.id
  }

  service_account {
    email = google_service_account.node.email

    scopes = [
      "https://www.googleapis.com/auth/compute",
      "https://www.googleapis.com/auth/devstorage.read_only",
      "https://www.googleapis.com/auth/logging.write",
      "https://www.googleapis.com/auth/monitoring",
    ]
  }

  scheduling {
    provisioning_model  = "STANDARD"
    preemptible         = false
    automatic_restart   = true
    on_host_maintenance = "MIGRATE"
  }

  shielded_instance_config {
    enable_secure_boot          = false
    enable_vtpm                 = true
    enable_integrity_monitoring = true
  }

  lifecycle {
    create_before_destroy = true
    ignore_changes        = [name_prefix]
  }
}

resource "google_compute_network" "gce-private-example-com" {
  name                    = "gce-private-example-com"
  description             = "boatyard.io/owner=9325b99cbca201a1"
  project                 = "example-project"
  auto_create_subnetworks = false
}

resource "google_compute_region_backend_service" "api-gce-private-example-com" {
  name                            = "api-gce-private-example-com"
  description                     = "boatyard.io/owner=9325b99cbca201a1"
  project                         = "example-project"
  region                          = "us-central1"
  health_checks                   = [google_compute_region_health_check.api-gce-private-example-com.id]
  protocol                        = "TCP"
  load_balancing_scheme           = "INTERNAL"
  connection_draining_timeout_sec = 10

  backend {
    group          = google_compute_instance_group_manager.a-control-plane-a-gce-private-example-com.instance_group
    balancing_mode = "CONNECTION"
  }

  backend {
    group          = google_compute_instance_group_manager.b-control-plane-b-gce-private-example-com.instance_group
    balancing_mode = "CONNECTION"
  }

  backend {
    group          = google_compute_instance_group_manager.c-control-plane-c-gce-private-example-com.instance_group
    balancing_mode = "CONNECTION"
  }
}

resource "google_compute_region_health_check" "api-gce-private-example-com" {
  name        = "api-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  region      = "us-central1"

  tcp_health_check {
    port = 443
  }
}

resource "google_compute_router" "nat-gce-private-example-com" {
  name        = "nat-gce-private-example-com"
  description = "boatyard.io/owner=9325b99cbca201a1"
  project     = "example-project"
  region      = "us-central1"
  network     = google_compute_network.gce-private-example-com.id
}

resource "google_compute_router_nat" "nat-gce-private-example-com" {
  name                               = "nat-gce-private-example-com"
  project                            = google_compute_router.nat-gce-private-example-com.project
  region                             = google_compute_router.nat-gce-private-example-com.region
  router                             = google_compute_router.nat-gce-private-example-com.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "LIST_OF_SUBNETWORKS"

  subnetwork {
    name                    = google_compute_subnetwork.us-central1-gce-private-example-com.id
    source_ip_ranges_to_nat = ["ALL_IP_RANGES"]
  }
}

resource "google_compute_subnetwork" "us-central1-gce-private-example-com" {
  name          = "us-central1-gce-private-example-com"
  description   = "boatyard.io/owner=9325b99cbca201a1"
  project       = "example-project"
  region        = "us-central1"
  network       = google_compute_network.gce-private-example-com.id
  ip_cidr_range = "10.0.16.0/20"
}

resource "google_dns_record_set" "api-gce-private-example-com" {
  managed_zone = coalesce(one(matchkeys(data.google_dns_managed_zones.example-com.managed_zones[*].name, formatlist("%s %s", data.google_dns_managed_zones.example-com.managed_zones[*].visibility, data.google_dns_managed_zones.example-com.managed_zones[*].dns_name), ["public example.com."])))
  name         = "api.gce-private.example.com."
  type         = "A"
  ttl          = 60
  rrdatas      = [google_compute_address.api-us-central1-gce-private-example-com.address]
}

resource "google_project_iam_member" "serviceaccount-control-plane" {
  project = "example-project"
  role    = "roles/container.serviceAgent"
  member  = "serviceAccount:${google_service_account.control-plane.email}"
}

resource "google_service_account" "control-plane" {
  account_id   = "control-plane-gce-priva-elrg1t"
  display_name = "control-plane"
  description  = "boatyard.io/owner=9325b99cbca201a1"
}

resource "google_service_account" "node" {
  account_id   = "node-gce-private-example-com"
  display_name = "node"
  description  = "boatyard.io/owner=9325b99cbca201a1"
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane" {
  bucket = "example-clusters"
  role   = "roles/storage.objectViewer"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/gce-private.example.com/boatyard/control-plane/\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane-join" {
  bucket = "example-clusters"
  role   = "roles/storage.objectUser"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/gce-private.example.com/boatyard/nodes/join.json\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane-list" {
  bucket = "example-clusters"
  role   = "roles/storage.legacyBucketReader"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name == \"projects/_/buckets/example-clusters\""
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane-nodes" {
  bucket = "example-clusters"
  role   = "roles/storage.objectViewer"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/gce-private.example.com/boatyard/nodes/\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane-snapshots" {
  bucket = "example-clusters"
  role   = "roles/storage.objectUser"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/gce-private.example.com/boatyard/control-plane/snapshots/\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-node" {
  bucket = "example-clusters"
  role   = "roles/storage.objectViewer"
  member = "serviceAccount:${google_service_account.node.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/gce-private.example.com/boatyard/nodes/\")"
  }
}

resource "google_storage_bucket_object" "control-plane--addons-json" {
  bucket  = "example-clusters"
  name    = "gce-private.example.com/boatyard/control-plane/addons.json"
  content = file("${path.module}/data/control-plane_addons.json")
}

resource "google_storage_bucket_object" "control-plane--boot--355d107522ad62c1-config-json" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/control-plane/boot/355d107522ad62c1-config.json"
  source = "${path.module}/data/control-plane_boot_355d107522ad62c1-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "control-plane--boot--5bfd22a483d27912-config-json" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/control-plane/boot/5bfd22a483d27912-config.json"
  source = "${path.module}/data/control-plane_boot_5bfd22a483d27912-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "control-plane--boot--9a5aff1a2416c0ad-config-json" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/control-plane/boot/9a5aff1a2416c0ad-config.json"
  source = "${path.module}/data/control-plane_boot_9a5aff1a2416c0ad-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "control-plane--groups-json" {
  bucket  = "example-clusters"
  name    = "gce-private.example.com/boatyard/control-plane/groups.json"
  content = file("${path.module}/data/control-plane_groups.json")
}

resource "google_storage_bucket_object" "control-plane--members-json" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/control-plane/members.json"

  content = join("\n", [
    "{",
    "  \"control-plane-a\": {",
    "    \"address\": \"${google_compute_address.member-control-plane-a-gce-private-example-com.address}\",",
    "    \"volumes\": {",
    "      \"events\": \"${google_compute_disk.a-etcd-events-gce-private-example-com.name}\",",
    "      \"main\": \"${google_compute_disk.a-etcd-main-gce-private-example-com.name}\"",
    "    }",
    "  },",
    "  \"control-plane-b\": {",
    "    \"address\": \"${google_compute_address.member-control-plane-b-gce-private-example-com.address}\",",
    "    \"volumes\": {",
    "      \"events\": \"${google_compute_disk.b-etcd-events-gce-private-example-com.name}\",",
    "      \"main\": \"${google_compute_disk.b-etcd-main-gce-private-example-com.name}\"",
    "    }",
    "  },",
    "  \"control-plane-c\": {",
    "    \"address\": \"${google_compute_address.member-control-plane-c-gce-private-example-com.address}\",",
    "    \"volumes\": {",
    "      \"events\": \"${google_compute_disk.c-etcd-events-gce-private-example-com.name}\",",
    "      \"main\": \"${google_compute_disk.c-etcd-main-gce-private-example-com.name}\"",
    "    }",
    "  },",
    "  \"dns\": null",
    "}",
    "",
  ])
}

resource "google_storage_bucket_object" "control-plane--version-json" {
  bucket  = "example-clusters"
  name    = "gce-private.example.com/boatyard/control-plane/version.json"
  content = "{\"kubernetesVersion\": \"1.34.3\"}\n"
}

resource "google_storage_bucket_object" "nodes--boot--d1c4b004cc4c32f2-config-json" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/nodes/boot/d1c4b004cc4c32f2-config.json"
  source = "${path.module}/data/nodes_boot_d1c4b004cc4c32f2-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "nodes--boot--e06bcaa32d1e6a87-program-pyz" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/nodes/boot/e06bcaa32d1e6a87-program.pyz"
  source = "${path.module}/data/nodes_boot_e06bcaa32d1e6a87-program.pyz"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "nodes--endpoint-json" {
  bucket = "example-clusters"
  name   = "gce-private.example.com/boatyard/nodes/endpoint.json"

  content = join("\n", [
    "{",
    "  \"addresses\": [],",
    "  \"host\": \"${google_compute_address.api-us-central1-gce-private-example-com.address}\",",
    "  \"names\": [",
    "    \"api.gce-private.example.com\",",
    "    \"api.internal.gce-private.example.com\",",
    "    \"${google_compute_address.api-us-central1-gce-private-example-com.address}\"",
    "  ],",
    "  \"public\": \"api.gce-private.example.com\"",
    "}",
    "",
  ])
}
