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
  cluster_name = "blue.example.com"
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

resource "google_compute_address" "api-blue-example-com" {
  name        = "api-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  region      = "us-central1"
}

resource "google_compute_address" "api-us-central1-blue-example-com" {
  name         = "api-us-central1-blue-example-com"
  description  = "boatyard.io/owner=166e16a2dbe40e3f"
  project      = "example-project"
  region       = "us-central1"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.us-central1-blue-example-com.id
  purpose      = "SHARED_LOADBALANCER_VIP"
}

resource "google_compute_address" "member-control-plane-blue-example-com" {
  name         = "member-control-plane-blue-example-com"
  description  = "boatyard.io/owner=166e16a2dbe40e3f"
  project      = "example-project"
  region       = "us-central1"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.us-central1-blue-example-com.id
  purpose      = "GCE_ENDPOINT"

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_backend_service" "k8s-be-30080--166e16a2dbe40e3f" {
  name                            = "k8s-be-30080--166e16a2dbe40e3f"
  description                     = "boatyard.io/owner=166e16a2dbe40e3f"
  project                         = "example-project"
  load_balancing_scheme           = "EXTERNAL"
  health_checks                   = [google_compute_health_check.k8s-be-30080--166e16a2dbe40e3f.id]
  port_name                       = "port30080--166e16a2dbe40e3f"
  protocol                        = "HTTP"
  connection_draining_timeout_sec = 300

  depends_on = [
    google_compute_firewall.k8s-fw-l7--166e16a2dbe40e3f,
    google_compute_instance_group_named_port.a-nodes-blue-example-com-port30080--166e16a2dbe40e3f,
    google_compute_instance_group_named_port.b-nodes-blue-example-com-port30080--166e16a2dbe40e3f,
  ]

  backend {
    group                 = google_compute_instance_group_manager.a-nodes-blue-example-com.instance_group
    balancing_mode        = "RATE"
    max_rate_per_instance = 1.0
    capacity_scaler       = 1.0
  }

  backend {
    group                 = google_compute_instance_group_manager.b-nodes-blue-example-com.instance_group
    balancing_mode        = "RATE"
    max_rate_per_instance = 1.0
    capacity_scaler       = 1.0
  }
}

resource "google_compute_backend_service" "k8s-be-30081--166e16a2dbe40e3f" {
  name                            = "k8s-be-30081--166e16a2dbe40e3f"
  description                     = "boatyard.io/owner=166e16a2dbe40e3f"
  project                         = "example-project"
  load_balancing_scheme           = "EXTERNAL"
  health_checks                   = [google_compute_health_check.k8s-be-30081--166e16a2dbe40e3f.id]
  port_name                       = "port30081--166e16a2dbe40e3f"
  protocol                        = "HTTP"
  connection_draining_timeout_sec = 300

  depends_on = [
    google_compute_firewall.k8s-fw-l7--166e16a2dbe40e3f,
    google_compute_instance_group_named_port.a-nodes-blue-example-com-port30081--166e16a2dbe40e3f,
    google_compute_instance_group_named_port.b-nodes-blue-example-com-port30081--166e16a2dbe40e3f,
  ]

  backend {
    group                 = google_compute_instance_group_manager.a-nodes-blue-example-com.instance_group
    balancing_mode        = "RATE"
    max_rate_per_instance = 1.0
    capacity_scaler       = 1.0
  }

  backend {
    group                 = google_compute_instance_group_manager.b-nodes-blue-example-com.instance_group
    balancing_mode        = "RATE"
    max_rate_per_instance = 1.0
    capacity_scaler       = 1.0
  }
}

resource "google_compute_disk" "a-etcd-events-blue-example-com" {
  name        = "a-etcd-events-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  zone        = "us-central1-a"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "blue-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_disk" "a-etcd-main-blue-example-com" {
  name        = "a-etcd-main-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  zone        = "us-central1-a"
  size        = 20
  type        = "pd-ssd"

  labels = {
    "k8s-io-cluster-name"       = "blue-example-com"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "google_compute_firewall" "https-api-blue-example-com" {
  name          = "https-api-blue-example-com"
  description   = "boatyard.io/owner=166e16a2dbe40e3f"
  project       = "example-project"
  network       = google_compute_network.blue-example-com.id
  source_ranges = ["203.0.113.0/24"]
  target_tags   = ["blue-example-com-k8s-io-role-control-plane"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["443"]
  }
}

resource "google_compute_firewall" "k8s-fw-l7--166e16a2dbe40e3f" {
  name          = "k8s-fw-l7--166e16a2dbe40e3f"
  description   = "boatyard.io/owner=166e16a2dbe40e3f"
  project       = "example-project"
  network       = google_compute_network.blue-example-com.id
  source_ranges = ["130.211.0.0/22", "35.191.0.0/16"]
  target_tags   = ["blue-example-com-k8s-io-role-node"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["30080"]
  }

  allow {
    protocol = "tcp"
    ports    = ["30081"]
  }
}

resource "google_compute_firewall" "lb-health-checks-blue-example-com" {
  name        = "lb-health-checks-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  network     = google_compute_network.blue-example-com.id
  target_tags = ["blue-example-com-k8s-io-role-control-plane"]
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
    ports    = ["3990"]
  }

  allow {
    protocol = "tcp"
    ports    = ["443"]
  }
}

resource "google_compute_firewall" "master-to-master-blue-example-com" {
  name        = "master-to-master-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  network     = google_compute_network.blue-example-com.id
  source_tags = ["blue-example-com-k8s-io-role-control-plane"]
  target_tags = ["blue-example-com-k8s-io-role-control-plane"]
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

resource "google_compute_firewall" "master-to-node-blue-example-com" {
  name        = "master-to-node-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  network     = google_compute_network.blue-example-com.id
  source_tags = ["blue-example-com-k8s-io-role-control-plane"]
  target_tags = ["blue-example-com-k8s-io-role-node"]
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

resource "google_compute_firewall" "node-to-master-blue-example-com" {
  name        = "node-to-master-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  network     = google_compute_network.blue-example-com.id
  source_tags = ["blue-example-com-k8s-io-role-node"]
  target_tags = ["blue-example-com-k8s-io-role-control-plane"]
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

resource "google_compute_firewall" "node-to-node-blue-example-com" {
  name        = "node-to-node-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  network     = google_compute_network.blue-example-com.id
  source_tags = ["blue-example-com-k8s-io-role-node"]
  target_tags = ["blue-example-com-k8s-io-role-node"]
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

resource "google_compute_firewall" "ssh-external-to-master-blue-example-com" {
  name          = "ssh-external-to-master-blue-example-com"
  description   = "boatyard.io/owner=166e16a2dbe40e3f"
  project       = "example-project"
  network       = google_compute_network.blue-example-com.id
  source_ranges = ["203.0.113.0/24"]
  target_tags   = ["blue-example-com-k8s-io-role-control-plane"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_firewall" "ssh-external-to-node-blue-example-com" {
  name          = "ssh-external-to-node-blue-example-com"
  description   = "boatyard.io/owner=166e16a2dbe40e3f"
  project       = "example-project"
  network       = google_compute_network.blue-example-com.id
  source_ranges = ["203.0.113.0/24"]
  target_tags   = ["blue-example-com-k8s-io-role-node"]
  priority      = 1000
  disabled      = false

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_forwarding_rule" "api-blue-example-com" {
  name                  = "api-blue-example-com"
  description           = "boatyard.io/owner=166e16a2dbe40e3f"
  project               = "example-project"
  region                = "us-central1"
  load_balancing_scheme = "EXTERNAL"
  ip_address            = google_compute_address.api-blue-example-com.address
  ip_protocol           = "TCP"
  port_range            = "443-443"
  target                = google_compute_target_pool.api-blue-example-com.id
}

resource "google_compute_forwarding_rule" "api-us-central1-blue-example-com" {
  name                  = "api-us-central1-blue-example-com"
  description           = "boatyard.io/owner=166e16a2dbe40e3f"
  project               = "example-project"
  region                = "us-central1"
  load_balancing_scheme = "INTERNAL"
  ip_address            = google_compute_address.api-us-central1-blue-example-com.address
  ip_protocol           = "TCP"
  ports                 = ["443"]
  backend_service       = google_compute_region_backend_service.api-blue-example-com.id
  subnetwork            = google_compute_subnetwork.us-central1-blue-example-com.id
}

resource "google_compute_global_address" "k8s-ip-shop-web-blue-example-com-8be8ae11" {
  name         = "k8s-ip-shop-web-blue-example-com-8be8ae11"
  description  = "boatyard.io/owner=166e16a2dbe40e3f"
  project      = "example-project"
  address_type = "EXTERNAL"
}

resource "google_compute_global_forwarding_rule" "k8s-fw-shop-web-97375646--166e16a2dbe40e3f" {
  name                  = "k8s-fw-shop-web-97375646--166e16a2dbe40e3f"
  description           = "boatyard.io/owner=166e16a2dbe40e3f"
  project               = "example-project"
  ip_address            = google_compute_global_address.k8s-ip-shop-web-blue-example-com-8be8ae11.address
  ip_protocol           = "TCP"
  port_range            = "80"
  load_balancing_scheme = "EXTERNAL"
  target                = google_compute_target_http_proxy.k8s-tp-shop-web-97375646--166e16a2dbe40e3f.id
}

resource "google_compute_health_check" "k8s-be-30080--166e16a2dbe40e3f" {
  name                = "k8s-be-30080--166e16a2dbe40e3f"
  description         = "boatyard.io/owner=166e16a2dbe40e3f"
  project             = "example-project"
  check_interval_sec  = 15
  timeout_sec         = 15
  healthy_threshold   = 1
  unhealthy_threshold = 2

  http_health_check {
    port         = 30080
    request_path = "/"
  }
}

resource "google_compute_health_check" "k8s-be-30081--166e16a2dbe40e3f" {
  name                = "k8s-be-30081--166e16a2dbe40e3f"
  description         = "boatyard.io/owner=166e16a2dbe40e3f"
  project             = "example-project"
  check_interval_sec  = 15
  timeout_sec         = 15
  healthy_threshold   = 1
  unhealthy_threshold = 2

  http_health_check {
    port         = 30081
    request_path = "/"
  }
}

resource "google_compute_http_health_check" "api-blue-example-com" {
  name         = "api-blue-example-com"
  description  = "boatyard.io/owner=166e16a2dbe40e3f"
  project      = "example-project"
  port         = 3990
  request_path = "/healthz"
}

resource "google_compute_instance_group_manager" "a-control-plane-blue-example-com" {
  name               = "a-control-plane-blue-example-com"
  description        = "boatyard.io/owner=166e16a2dbe40e3f"
  project            = "example-project"
  zone               = "us-central1-a"
  base_instance_name = "control-plane"
  target_size        = 1
  target_pools       = [google_compute_target_pool.api-blue-example-com.id]

  depends_on = [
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
    instance_template = google_compute_instance_template.control-plane-blue-example-com.id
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

resource "google_compute_instance_group_manager" "a-nodes-blue-example-com" {
  name               = "a-nodes-blue-example-com"
  description        = "boatyard.io/owner=166e16a2dbe40e3f"
  project            = "example-project"
  zone               = "us-central1-a"
  base_instance_name = "nodes"
  target_size        = 1

  depends_on = [
    google_service_account.node,
    google_storage_bucket_iam_member.serviceaccount-node,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.nodes-blue-example-com.id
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

resource "google_compute_instance_group_manager" "b-nodes-blue-example-com" {
  name               = "b-nodes-blue-example-com"
  description        = "boatyard.io/owner=166e16a2dbe40e3f"
  project            = "example-project"
  zone               = "us-central1-b"
  base_instance_name = "nodes"
  target_size        = 1

  depends_on = [
    google_service_account.node,
    google_storage_bucket_iam_member.serviceaccount-node,
    google_storage_bucket_object.control-plane--members-json,
    google_storage_bucket_object.nodes--endpoint-json,
  ]

  version {
    instance_template = google_compute_instance_template.nodes-blue-example-com.id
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

resource "google_compute_instance_group_named_port" "a-nodes-blue-example-com-port30080--166e16a2dbe40e3f" {
  group = google_compute_instance_group_manager.a-nodes-blue-example-com.instance_group
  zone  = "us-central1-a"
  name  = "port30080--166e16a2dbe40e3f"
  port  = 30080
}

resource "google_compute_instance_group_named_port" "a-nodes-blue-example-com-port30081--166e16a2dbe40e3f" {
  group = google_compute_instance_group_manager.a-nodes-blue-example-com.instance_group
  zone  = "us-central1-a"
  name  = "port30081--166e16a2dbe40e3f"
  port  = 30081
}

resource "google_compute_instance_group_named_port" "b-nodes-blue-example-com-port30080--166e16a2dbe40e3f" {
  group = google_compute_instance_group_manager.b-nodes-blue-example-com.instance_group
  zone  = "us-central1-b"
  name  = "port30080--166e16a2dbe40e3f"
  port  = 30080
}

resource "google_compute_instance_group_named_port" "b-nodes-blue-example-com-port30081--166e16a2dbe40e3f" {
  group = google_compute_instance_group_manager.b-nodes-blue-example-com.instance_group
  zone  = "us-central1-b"
  name  = "port30081--166e16a2dbe40e3f"
  port  = 30081
}

resource "google_compute_instance_template" "control-plane-blue-example-com" {
  description    = "boatyard.io/owner=166e16a2dbe40e3f boatyard.io/name=control-plane-blue-example-com boatyard.io/image=ubuntu-os-cloud/family/ubuntu-2604-lts-amd64"
  project        = "example-project"
  name_prefix    = "control-plane-blue-example-com-"
  machine_type   = "e2-standard-2"
  can_ip_forward = true
  tags           = ["blue-example-com-k8s-io-role-control-plane"]

  labels = {
    "k8s-io-cluster-name"       = "blue-example-com"
    "k8s-io-instance-group"     = "control-plane"
    "k8s-io-role-control-plane" = "control-plane"
    "k8s-io-role-master"        = "master"
  }

  metadata = {
    "cluster-name"                    = "blue.example.com"
    "kops-k8s-io-instance-group-name" = "control-plane"
    "user-data"                       = file("${path.module}/data/google_compute_instance_template_control-plane-blue-example-com_metadata_user-data")
  }

  depends_on = [
    google_storage_bucket_object.control-plane--boot--9c6840cdd2fb947b-config-json,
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
    subnetwork = google_compute_subnetwork.us-central1-blue-example-com.id
    network_ip = google_compute_address.member-control-plane-blue-example-com.address

    access_config {}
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

resource "google_compute_instance_template" "nodes-blue-example-com" {
  description    = "boatyard.io/owner=166e16a2dbe40e3f boatyard.io/name=nodes-blue-example-com boatyard.io/image=ubuntu-os-cloud/family/ubuntu-2604-lts-amd64"
  project        = "example-project"
  name_prefix    = "nodes-blue-example-com-"
  machine_type   = "e2-standard-4"
  can_ip_forward = true
  tags           = ["blue-example-com-k8s-io-role-node"]

  labels = {
    "k8s-io-cluster-name"   = "blue-example-com"
    "k8s-io-instance-group" = "nodes"
    "k8s-io-role-node"      = "node"
  }

  metadata = {
    "cluster-name"                    = "blue.example.com"
    "kops-k8s-io-instance-group-name" = "nodes"
    "kube-env"                        = "AUTOSCALER_ENV_VARS: \"arch=amd64;os=linux;os_distribution=ubuntu;node_labels=boatyard.io/instance-group=nodes,node-role.kubernetes.io/node=\""
    "user-data"                       = file("${path.module}/data/google_compute_instance_template_nodes-blue-example-com_metadata_user-data")
  }

  depends_on = [
    google_storage_bucket_object.nodes--boot--1af68c810230166d-config-json,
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
    subnetwork = google_compute_subnetwork.us-central1-blue-example-com.id

    access_config {}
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

resource "google_compute_network" "blue-example-com" {
  name                    = "blue-example-com"
  description             = "boatyard.io/owner=166e16a2dbe40e3f"
  project                 = "example-project"
  auto_create_subnetworks = false
}

resource "google_compute_region_backend_service" "api-blue-example-com" {
  name                            = "api-blue-example-com"
  description                     = "boatyard.io/owner=166e16a2dbe40e3f"
  project                         = "example-project"
  region                          = "us-central1"
  health_checks                   = [google_compute_region_health_check.api-blue-example-com.id]
  protocol                        = "TCP"
  load_balancing_scheme           = "INTERNAL"
  connection_draining_timeout_sec = 10

  backend {
    group          = google_compute_instance_group_manager.a-control-plane-blue-example-com.instance_group
    balancing_mode = "CONNECTION"
  }
}

resource "google_compute_region_health_check" "api-blue-example-com" {
  name        = "api-blue-example-com"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  region      = "us-central1"

  tcp_health_check {
    port = 443
  }
}

resource "google_compute_subnetwork" "us-central1-blue-example-com" {
  name          = "us-central1-blue-example-com"
  description   = "boatyard.io/owner=166e16a2dbe40e3f"
  project       = "example-project"
  region        = "us-central1"
  network       = google_compute_network.blue-example-com.id
  ip_cidr_range = "10.0.16.0/20"
}

resource "google_compute_target_http_proxy" "k8s-tp-shop-web-97375646--166e16a2dbe40e3f" {
  name        = "k8s-tp-shop-web-97375646--166e16a2dbe40e3f"
  description = "boatyard.io/owner=166e16a2dbe40e3f"
  project     = "example-project"
  url_map     = google_compute_url_map.k8s-um-shop-web-97375646--166e16a2dbe40e3f.id
}

resource "google_compute_target_pool" "api-blue-example-com" {
  name          = "api-blue-example-com"
  description   = "boatyard.io/owner=166e16a2dbe40e3f"
  project       = "example-project"
  region        = "us-central1"
  health_checks = [google_compute_http_health_check.api-blue-example-com.id]
}

resource "google_compute_url_map" "k8s-um-shop-web-97375646--166e16a2dbe40e3f" {
  name            = "k8s-um-shop-web-97375646--166e16a2dbe40e3f"
  description     = "boatyard.io/owner=166e16a2dbe40e3f"
  project         = "example-project"
  default_service = google_compute_backend_service.k8s-be-30080--166e16a2dbe40e3f.id

  host_rule {
    hosts        = ["shop.example.com"]
    path_matcher = "host-951623a26f8b3388"
  }

  path_matcher {
    name            = "host-951623a26f8b3388"
    default_service = google_compute_backend_service.k8s-be-30080--166e16a2dbe40e3f.id

    path_rule {
      paths   = ["/*"]
      service = google_compute_backend_service.k8s-be-30080--166e16a2dbe40e3f.id
    }

    path_rule {
      paths   = ["/pay"]
      service = google_compute_backend_service.k8s-be-30081--166e16a2dbe40e3f.id
    }

    path_rule {
      paths   = ["/pay/*"]
      service = google_compute_backend_service.k8s-be-30081--166e16a2dbe40e3f.id
    }
  }
}

resource "google_project_iam_member" "serviceaccount-control-plane" {
  project = "example-project"
  role    = "roles/container.serviceAgent"
  member  = "serviceAccount:${google_service_account.control-plane.email}"
}

resource "google_service_account" "control-plane" {
  account_id   = "control-plane-blue-example-com"
  display_name = "control-plane"
  description  = "boatyard.io/owner=166e16a2dbe40e3f"
}

resource "google_service_account" "node" {
  account_id   = "node-blue-example-com"
  display_name = "node"
  description  = "boatyard.io/owner=166e16a2dbe40e3f"
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane" {
  bucket = "example-clusters"
  role   = "roles/storage.objectViewer"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/blue.example.com/boatyard/control-plane/\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane-join" {
  bucket = "example-clusters"
  role   = "roles/storage.objectUser"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/blue.example.com/boatyard/nodes/join.json\")"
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
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/blue.example.com/boatyard/nodes/\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-control-plane-snapshots" {
  bucket = "example-clusters"
  role   = "roles/storage.objectUser"
  member = "serviceAccount:${google_service_account.control-plane.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/blue.example.com/boatyard/control-plane/snapshots/\")"
  }
}

resource "google_storage_bucket_iam_member" "serviceaccount-node" {
  bucket = "example-clusters"
  role   = "roles/storage.objectViewer"
  member = "serviceAccount:${google_service_account.node.email}"

  condition {
    title      = "boatyard"
    expression = "resource.name.startsWith(\"projects/_/buckets/example-clusters/objects/blue.example.com/boatyard/nodes/\")"
  }
}

resource "google_storage_bucket_object" "control-plane--addons-json" {
  bucket  = "example-clusters"
  name    = "blue.example.com/boatyard/control-plane/addons.json"
  content = file("${path.module}/data/control-plane_addons.json")
}

resource "google_storage_bucket_object" "control-plane--boot--9c6840cdd2fb947b-config-json" {
  bucket = "example-clusters"
  name   = "blue.example.com/boatyard/control-plane/boot/9c6840cdd2fb947b-config.json"
  source = "${path.module}/data/control-plane_boot_9c6840cdd2fb947b-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "control-plane--groups-json" {
  bucket  = "example-clusters"
  name    = "blue.example.com/boatyard/control-plane/groups.json"
  content = file("${path.module}/data/control-plane_groups.json")
}

resource "google_storage_bucket_object" "control-plane--members-json" {
  bucket = "example-clusters"
  name   = "blue.example.com/boatyard/control-plane/members.json"

  content = join("\n", [
    "{",
    "  \"control-plane\": {",
    "    \"address\": \"${google_compute_address.member-control-plane-blue-example-com.address}\",",
    "    \"volumes\": {",
    "      \"events\": \"${google_compute_disk.a-etcd-events-blue-example-com.name}\",",
    "      \"main\": \"${google_compute_disk.a-etcd-main-blue-example-com.name}\"",
    "    }",
    "  },",
    "  \"dns\": null",
    "}",
    "",
  ])
}

resource "google_storage_bucket_object" "control-plane--version-json" {
  bucket  = "example-clusters"
  name    = "blue.example.com/boatyard/control-plane/version.json"
  content = "{\"kubernetesVersion\": \"1.34.3\"}\n"
}

resource "google_storage_bucket_object" "nodes--boot--1af68c810230166d-config-json" {
  bucket = "example-clusters"
  name   = "blue.example.com/boatyard/nodes/boot/1af68c810230166d-config.json"
  source = "${path.module}/data/nodes_boot_1af68c810230166d-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "nodes--boot--e06bcaa32d1e6a87-program-pyz" {
  bucket = "example-clusters"
  name   = "blue.example.com/boatyard/nodes/boot/e06bcaa32d1e6a87-program.pyz"
  source = "${path.module}/data/nodes_boot_e06bcaa32d1e6a87-program.pyz"

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_storage_bucket_object" "nodes--endpoint-json" {
  bucket = "example-clusters"
  name   = "blue.example.com/boatyard/nodes/endpoint.json"

  content = join("\n", [
    "{",
    "  \"addresses\": [",
    "    \"${google_compute_address.member-control-plane-blue-example-com.address}\"",
    "  ],",
    "  \"host\": \"api.internal.blue.example.com\",",
    "  \"names\": [",
    "    \"api.blue.example.com\",",
    "    \"api.internal.blue.example.com\",",
    "    \"${google_compute_address.api-blue-example-com.address}\",",
    "    \"${google_compute_address.api-us-central1-blue-example-com.address}\"",
    "  ],",
    "  \"public\": \"${google_compute_address.api-blue-example-com.address}\"",
    "}",
    "",
  ])
}
