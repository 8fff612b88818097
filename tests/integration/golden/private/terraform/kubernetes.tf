# Written by boatyard. Change the cluster's spec and render again: edits here are overwritten.

terraform {
  required_version = ">= 1.5.0"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0.0, < 7.0.0"
    }
  }
}

provider "aws" {
  region = "us-east-1"
}

locals {
  cluster_name = "prod.example.com"
  master_autoscaling_group_ids = [
    aws_autoscaling_group.control-plane-a-masters-prod-example-com.id,
    aws_autoscaling_group.control-plane-b-masters-prod-example-com.id,
    aws_autoscaling_group.control-plane-c-masters-prod-example-com.id,
  ]
  master_security_group_ids  = [aws_security_group.masters-prod-example-com.id]
  masters_role_arn           = aws_iam_role.masters-prod-example-com.arn
  masters_role_name          = aws_iam_role.masters-prod-example-com.name
  node_autoscaling_group_ids = [aws_autoscaling_group.nodes-prod-example-com.id]
  node_security_group_ids    = [aws_security_group.nodes-prod-example-com.id]
  node_subnet_ids = [
    aws_subnet.us-east-1a-prod-example-com.id,
    aws_subnet.us-east-1b-prod-example-com.id,
    aws_subnet.us-east-1c-prod-example-com.id,
  ]
  nodes_role_arn                    = aws_iam_role.nodes-prod-example-com.arn
  nodes_role_name                   = aws_iam_role.nodes-prod-example-com.name
  region                            = "us-east-1"
  route_table_private-us-east-1a_id = aws_route_table.private-us-east-1a-prod-example-com.id
  route_table_private-us-east-1b_id = aws_route_table.private-us-east-1b-prod-example-com.id
  route_table_private-us-east-1c_id = aws_route_table.private-us-east-1c-prod-example-com.id
  route_table_public_id             = aws_route_table.prod-example-com.id
  subnet_us-east-1a_id              = aws_subnet.us-east-1a-prod-example-com.id
  subnet_us-east-1b_id              = aws_subnet.us-east-1b-prod-example-com.id
  subnet_us-east-1c_id              = aws_subnet.us-east-1c-prod-example-com.id
  subnet_utility-us-east-1a_id      = aws_subnet.utility-us-east-1a-prod-example-com.id
  subnet_utility-us-east-1b_id      = aws_subnet.utility-us-east-1b-prod-example-com.id
  subnet_utility-us-east-1c_id      = aws_subnet.utility-us-east-1c-prod-example-com.id
  vpc_cidr_block                    = aws_vpc.prod-example-com.cidr_block
  vpc_id                            = aws_vpc.prod-example-com.id
  vpc_ipv6_cidr_block               = aws_vpc.prod-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length              = try(tonumber(element(split("/", aws_vpc.prod-example-com.ipv6_cidr_block), 1)), null)
}

output "cluster_name" {
  value = local.cluster_name
}

output "master_autoscaling_group_ids" {
  value = local.master_autoscaling_group_ids
}

output "master_security_group_ids" {
  value = local.master_security_group_ids
}

output "masters_role_arn" {
  value = local.masters_role_arn
}

output "masters_role_name" {
  value = local.masters_role_name
}

output "node_autoscaling_group_ids" {
  value = local.node_autoscaling_group_ids
}

output "node_security_group_ids" {
  value = local.node_security_group_ids
}

output "node_subnet_ids" {
  value = local.node_subnet_ids
}

output "nodes_role_arn" {
  value = local.nodes_role_arn
}

output "nodes_role_name" {
  value = local.nodes_role_name
}

output "region" {
  value = local.region
}

output "route_table_private-us-east-1a_id" {
  value = local.route_table_private-us-east-1a_id
}

output "route_table_private-us-east-1b_id" {
  value = local.route_table_private-us-east-1b_id
}

output "route_table_private-us-east-1c_id" {
  value = local.route_table_private-us-east-1c_id
}

output "route_table_public_id" {
  value = local.route_table_public_id
}

output "subnet_us-east-1a_id" {
  value = local.subnet_us-east-1a_id
}

output "subnet_us-east-1b_id" {
  value = local.subnet_us-east-1b_id
}

output "subnet_us-east-1c_id" {
  value = local.subnet_us-east-1c_id
}

output "subnet_utility-us-east-1a_id" {
  value = local.subnet_utility-us-east-1a_id
}

output "subnet_utility-us-east-1b_id" {
  value = local.subnet_utility-us-east-1b_id
}

output "subnet_utility-us-east-1c_id" {
  value = local.subnet_utility-us-east-1c_id
}

output "vpc_cidr_block" {
  value = local.vpc_cidr_block
}

output "vpc_id" {
  value = local.vpc_id
}

output "vpc_ipv6_cidr_block" {
  value = local.vpc_ipv6_cidr_block
}

output "vpc_ipv6_cidr_length" {
  value = local.vpc_ipv6_cidr_length
}

data "aws_ami" "ubuntu-resolute-26-04-amd64-server-_-fbfb70b8" {
  owners             = ["099720109477"]
  most_recent        = true
  include_deprecated = true

  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-amd64-server-*"]
  }

  filter {
    name   = "state"
    values = ["available"]
  }
}

data "aws_ami" "ubuntu-resolute-26-04-arm64-server-_-7ce4dcf4" {
  owners             = ["099720109477"]
  most_recent        = true
  include_deprecated = true

  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-arm64-server-*"]
  }

  filter {
    name   = "state"
    values = ["available"]
  }
}

data "aws_caller_identity" "current" {}

data "aws_route53_zone" "example-com" {
  name         = "example.com"
  private_zone = false
}

resource "aws_autoscaling_group" "control-plane-a-masters-prod-example-com" {
  name                  = "control-plane-a.masters.prod.example.com"
  min_size              = 1
  max_size              = 1
  vpc_zone_identifier   = [aws_subnet.us-east-1a-prod-example-com.id]
  max_instance_lifetime = 0
  metrics_granularity   = "1Minute"
  target_group_arns     = [aws_lb_target_group.tcp-prod-example-com-585okf.id]

  enabled_metrics = [
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupMaxSize",
    "GroupMinSize",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
  ]

  depends_on = [
    aws_iam_instance_profile.masters-prod-example-com,
    aws_iam_role.masters-prod-example-com,
    aws_iam_role_policy.masters-prod-example-com,
    aws_route.route-0-0-0-0--0,
    aws_route.route-private-us-east-1a-0-0-0-0--0,
    aws_route_table_association.private-us-east-1a-prod-example-com,
    aws_route_table_association.utility-us-east-1a-prod-example-com,
    aws_s3_object.control-plane--members-json,
    aws_s3_object.nodes--endpoint-json,
  ]

  launch_template {
    id      = aws_launch_template.control-plane-a-masters-prod-example-com.id
    version = "$Latest"
  }

  tag {
    key                 = "KubernetesCluster"
    value               = "prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "Name"
    value               = "control-plane-a.masters.prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "aws-node-termination-handler/managed"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "boatyard.io/cluster/prod.example.com"
    value               = "control-plane-a.masters.prod.example.com"
    propagate_at_launch = false
  }

  tag {
    key                 = "boatyard.io/owner"
    value               = "f6f4f66e3619eb76"
    propagate_at_launch = false
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/control-plane"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/master"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "kops.k8s.io/instancegroup"
    value               = "control-plane-a"
    propagate_at_launch = true
  }

  tag {
    key                 = "kubernetes.io/cluster/prod.example.com"
    value               = "owned"
    propagate_at_launch = true
  }

  tag {
    key                 = "team"
    value               = "platform"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_group" "control-plane-b-masters-prod-example-com" {
  name                  = "control-plane-b.masters.prod.example.com"
  min_size              = 1
  max_size              = 1
  vpc_zone_identifier   = [aws_subnet.us-east-1b-prod-example-com.id]
  max_instance_lifetime = 0
  metrics_granularity   = "1Minute"
  target_group_arns     = [aws_lb_target_group.tcp-prod-example-com-585okf.id]

  enabled_metrics = [
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupMaxSize",
    "GroupMinSize",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
  ]

  depends_on = [
    aws_iam_instance_profile.masters-prod-example-com,
    aws_iam_role.masters-prod-example-com,
    aws_iam_role_policy.masters-prod-example-com,
    aws_route.route-0-0-0-0--0,
    aws_route.route-private-us-east-1b-0-0-0-0--0,
    aws_route_table_association.private-us-east-1b-prod-example-com,
    aws_route_table_association.utility-us-east-1b-prod-example-com,
    aws_s3_object.control-plane--members-json,
    aws_s3_object.nodes--endpoint-json,
  ]

  launch_template {
    id      = aws_launch_template.control-plane-b-masters-prod-example-com.id
    version = "$Latest"
  }

  tag {
    key                 = "KubernetesCluster"
    value               = "prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "Name"
    value               = "control-plane-b.masters.prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "aws-node-termination-handler/managed"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "boatyard.io/cluster/prod.example.com"
    value               = "control-plane-b.masters.prod.example.com"
    propagate_at_launch = false
  }

  tag {
    key                 = "boatyard.io/owner"
    value               = "f6f4f66e3619eb76"
    propagate_at_launch = false
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/control-plane"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/master"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "kops.k8s.io/instancegroup"
    value               = "control-plane-b"
    propagate_at_launch = true
  }

  tag {
    key                 = "kubernetes.io/cluster/prod.example.com"
    value               = "owned"
    propagate_at_launch = true
  }

  tag {
    key                 = "team"
    value               = "platform"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_group" "control-plane-c-masters-prod-example-com" {
  name                  = "control-plane-c.masters.prod.example.com"
  min_size              = 1
  max_size              = 1
  vpc_zone_identifier   = [aws_subnet.us-east-1c-prod-example-com.id]
  max_instance_lifetime = 0
  metrics_granularity   = "1Minute"
  target_group_arns     = [aws_lb_target_group.tcp-prod-example-com-585okf.id]

  enabled_metrics = [
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupMaxSize",
    "GroupMinSize",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
  ]

  depends_on = [
    aws_iam_instance_profile.masters-prod-example-com,
    aws_iam_role.masters-prod-example-com,
    aws_iam_role_policy.masters-prod-example-com,
    aws_route.route-0-0-0-0--0,
    aws_route.route-private-us-east-1c-0-0-0-0--0,
    aws_route_table_association.private-us-east-1c-prod-example-com,
    aws_route_table_association.utility-us-east-1c-prod-example-com,
    aws_s3_object.control-plane--members-json,
    aws_s3_object.nodes--endpoint-json,
  ]

  launch_template {
    id      = aws_launch_template.control-plane-c-masters-prod-example-com.id
    version = "$Latest"
  }

  tag {
    key                 = "KubernetesCluster"
    value               = "prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "Name"
    value               = "control-plane-c.masters.prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "aws-node-termination-handler/managed"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "boatyard.io/cluster/prod.example.com"
    value               = "control-plane-c.masters.prod.example.com"
    propagate_at_launch = false
  }

  tag {
    key                 = "boatyard.io/owner"
    value               = "f6f4f66e3619eb76"
    propagate_at_launch = false
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/control-plane"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/master"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "kops.k8s.io/instancegroup"
    value               = "control-plane-c"
    propagate_at_launch = true
  }

  tag {
    key                 = "kubernetes.io/cluster/prod.example.com"
    value               = "owned"
    propagate_at_launch = true
  }

  tag {
    key                 = "team"
    value               = "platform"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_group" "nodes-prod-example-com" {
  name                  = "nodes.prod.example.com"
  min_size              = 3
  max_size              = 12
  max_instance_lifetime = 2592000
  metrics_granularity   = "1Minute"

  vpc_zone_identifier = [
    aws_subnet.us-east-1a-prod-example-com.id,
    aws_subnet.us-east-1b-prod-example-com.id,
    aws_subnet.us-east-1c-prod-example-com.id,
  ]

  enabled_metrics = [
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupMaxSize",
    "GroupMinSize",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
  ]

  depends_on = [
    aws_iam_instance_profile.nodes-prod-example-com,
    aws_iam_role.nodes-prod-example-com,
    aws_iam_role_policy.additional-nodes-prod-example-com,
    aws_iam_role_policy.nodes-prod-example-com,
    aws_route.route-0-0-0-0--0,
    aws_route.route-private-us-east-1a-0-0-0-0--0,
    aws_route.route-private-us-east-1b-0-0-0-0--0,
    aws_route.route-private-us-east-1c-0-0-0-0--0,
    aws_route_table_association.private-us-east-1a-prod-example-com,
    aws_route_table_association.private-us-east-1b-prod-example-com,
    aws_route_table_association.private-us-east-1c-prod-example-com,
    aws_route_table_association.utility-us-east-1a-prod-example-com,
    aws_route_table_association.utility-us-east-1b-prod-example-com,
    aws_route_table_association.utility-us-east-1c-prod-example-com,
    aws_s3_object.control-plane--members-json,
    aws_s3_object.nodes--endpoint-json,
  ]

  launch_template {
    id      = aws_launch_template.nodes-prod-example-com.id
    version = "$Latest"
  }

  tag {
    key                 = "KubernetesCluster"
    value               = "prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "Name"
    value               = "nodes.prod.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "aws-node-termination-handler/managed"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "boatyard.io/cluster/prod.example.com"
    value               = "nodes.prod.example.com"
    propagate_at_launch = false
  }

  tag {
    key                 = "boatyard.io/owner"
    value               = "f6f4f66e3619eb76"
    propagate_at_launch = false
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/example.com/pool"
    value               = "general"
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "k8s.io/role/node"
    value               = "1"
    propagate_at_launch = true
  }

  tag {
    key                 = "kops.k8s.io/instancegroup"
    value               = "nodes"
    propagate_at_launch = true
  }

  tag {
    key                 = "kubernetes.io/cluster/prod.example.com"
    value               = "owned"
    propagate_at_launch = true
  }

  tag {
    key                 = "team"
    value               = "platform"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-a-NTHLifecycleHook" {
  name                   = "control-plane-a-NTHLifecycleHook"
  autoscaling_group_name = aws_autoscaling_group.control-plane-a-masters-prod-example-com.id
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 300
  default_result         = "CONTINUE"
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-b-NTHLifecycleHook" {
  name                   = "control-plane-b-NTHLifecycleHook"
  autoscaling_group_name = aws_autoscaling_group.control-plane-b-masters-prod-example-com.id
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 300
  default_result         = "CONTINUE"
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-c-NTHLifecycleHook" {
  name                   = "control-plane-c-NTHLifecycleHook"
  autoscaling_group_name = aws_autoscaling_group.control-plane-c-masters-prod-example-com.id
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 300
  default_result         = "CONTINUE"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  name                   = "nodes-NTHLifecycleHook"
  autoscaling_group_name = aws_autoscaling_group.nodes-prod-example-com.id
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 300
  default_result         = "CONTINUE"
}

resource "aws_cloudwatch_event_rule" "prod-example-com-ASGLifecycle" {
  name        = "prod.example.com-ASGLifecycle"
  description = "boatyard.io/owner=f6f4f66e3619eb76"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail-type" = ["EC2 Instance-terminate Lifecycle Action"]
    "source"      = ["aws.autoscaling"]
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com-ASGLifecycle"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com-ASGLifecycle"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_cloudwatch_event_rule" "prod-example-com-InstanceScheduledChange" {
  name        = "prod.example.com-InstanceScheduledChange"
  description = "boatyard.io/owner=f6f4f66e3619eb76"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail" = {
      eventTypeCategory = ["scheduledChange"]
      service           = ["EC2"]
    }
    "detail-type" = ["AWS Health Event"]
    "source"      = ["aws.health"]
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com-InstanceScheduledChange"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com-InstanceScheduledChange"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_cloudwatch_event_rule" "prod-example-com-InstanceStateChange" {
  name        = "prod.example.com-InstanceStateChange"
  description = "boatyard.io/owner=f6f4f66e3619eb76"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail-type" = ["EC2 Instance State-change Notification"]
    "source"      = ["aws.ec2"]
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com-InstanceStateChange"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com-InstanceStateChange"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_cloudwatch_event_rule" "prod-example-com-SpotInterruption" {
  name        = "prod.example.com-SpotInterruption"
  description = "boatyard.io/owner=f6f4f66e3619eb76"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail-type" = ["EC2 Spot Instance Interruption Warning"]
    "source"      = ["aws.ec2"]
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com-SpotInterruption"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com-SpotInterruption"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_cloudwatch_event_target" "prod-example-com-ASGLifecycle-Target" {
  rule      = aws_cloudwatch_event_rule.prod-example-com-ASGLifecycle.name
  target_id = "1"
  arn       = aws_sqs_queue.prod-example-com-nth.arn
}

resource "aws_cloudwatch_event_target" "prod-example-com-InstanceScheduledChange-Target" {
  rule      = aws_cloudwatch_event_rule.prod-example-com-InstanceScheduledChange.name
  target_id = "1"
  arn       = aws_sqs_queue.prod-example-com-nth.arn
}

resource "aws_cloudwatch_event_target" "prod-example-com-InstanceStateChange-Target" {
  rule      = aws_cloudwatch_event_rule.prod-example-com-InstanceStateChange.name
  target_id = "1"
  arn       = aws_sqs_queue.prod-example-com-nth.arn
}

resource "aws_cloudwatch_event_target" "prod-example-com-SpotInterruption-Target" {
  rule      = aws_cloudwatch_event_rule.prod-example-com-SpotInterruption.name
  target_id = "1"
  arn       = aws_sqs_queue.prod-example-com-nth.arn
}

resource "aws_ebs_volume" "a-etcd-events-prod-example-com" {
  availability_zone = "us-east-1a"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "a.etcd-events.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "a.etcd-events.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ebs_volume" "a-etcd-main-prod-example-com" {
  availability_zone = "us-east-1a"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "a.etcd-main.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "a.etcd-main.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ebs_volume" "b-etcd-events-prod-example-com" {
  availability_zone = "us-east-1b"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "b.etcd-events.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "b.etcd-events.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ebs_volume" "b-etcd-main-prod-example-com" {
  availability_zone = "us-east-1b"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "b.etcd-main.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "b.etcd-main.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ebs_volume" "c-etcd-events-prod-example-com" {
  availability_zone = "us-east-1c"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "c.etcd-events.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "c.etcd-events.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ebs_volume" "c-etcd-main-prod-example-com" {
  availability_zone = "us-east-1c"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "c.etcd-main.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "c.etcd-main.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_eip" "us-east-1a-prod-example-com" {
  domain = "vpc"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1a.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1a.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_eip" "us-east-1b-prod-example-com" {
  domain = "vpc"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1b.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1b.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_eip" "us-east-1c-prod-example-com" {
  domain = "vpc"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1c.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1c.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_iam_instance_profile" "masters-prod-example-com" {
  name = "masters.prod.example.com"
  role = aws_iam_role.masters-prod-example-com.name

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "masters.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "masters.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_iam_instance_profile" "nodes-prod-example-com" {
  name = "nodes.prod.example.com"
  role = aws_iam_role.nodes-prod-example-com.name

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "nodes.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "nodes.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_iam_role" "masters-prod-example-com" {
  name        = "masters.prod.example.com"
  description = "boatyard.io/owner=f6f4f66e3619eb76"

  assume_role_policy = jsonencode({
    Statement = [
      {
        Action = ["sts:AssumeRole"]
        Effect = "Allow"
        Principal = {
          Service = ["ec2.amazonaws.com"]
        }
      },
    ]
    Version = "2012-10-17"
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "masters.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "masters.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_iam_role" "nodes-prod-example-com" {
  name        = "nodes.prod.example.com"
  description = "boatyard.io/owner=f6f4f66e3619eb76"

  assume_role_policy = jsonencode({
    Statement = [
      {
        Action = ["sts:AssumeRole"]
        Effect = "Allow"
        Principal = {
          Service = ["ec2.amazonaws.com"]
        }
      },
    ]
    Version = "2012-10-17"
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "nodes.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "nodes.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_iam_role_policy" "additional-nodes-prod-example-com" {
  name = "additional.nodes.prod.example.com"
  role = aws_iam_role.nodes-prod-example-com.name

  policy = jsonencode({
    Statement = [
      {
        Action   = ["s3:GetObject"]
        Effect   = "Allow"
        Resource = ["arn:aws:s3:::example-assets/*"]
      },
    ]
    Version = "2012-10-17"
  })
}

resource "aws_iam_role_policy" "masters-prod-example-com" {
  name = "masters.prod.example.com"
  role = aws_iam_role.masters-prod-example-com.name

  policy = jsonencode({
    Statement = [
      {
        Action = [
          "autoscaling:CompleteLifecycleAction",
          "ec2:AttachVolume",
          "ec2:AuthorizeSecurityGroupIngress",
          "ec2:CreateRoute",
          "ec2:DeleteRoute",
          "ec2:DeleteSecurityGroup",
          "ec2:DetachVolume",
          "ec2:ModifyInstanceAttribute",
          "ec2:ModifyVolume",
          "ec2:RevokeSecurityGroupIngress",
          "elasticloadbalancing:AddTags",
          "elasticloadbalancing:ApplySecurityGroupsToLoadBalancer",
          "elasticloadbalancing:AttachLoadBalancerToSubnets",
          "elasticloadbalancing:ConfigureHealthCheck",
          "elasticloadbalancing:CreateListener",
          "elasticloadbalancing:CreateLoadBalancerListeners",
          "elasticloadbalancing:CreateLoadBalancerPolicy",
          "elasticloadbalancing:DeleteListener",
          "elasticloadbalancing:DeleteLoadBalancer",
          "elasticloadbalancing:DeleteLoadBalancerListeners",
          "elasticloadbalancing:DeleteTargetGroup",
          "elasticloadbalancing:DeregisterInstancesFromLoadBalancer",
          "elasticloadbalancing:DeregisterTargets",
          "elasticloadbalancing:DetachLoadBalancerFromSubnets",
          "elasticloadbalancing:ModifyListener",
          "elasticloadbalancing:ModifyLoadBalancerAttributes",
          "elasticloadbalancing:ModifyTargetGroup",
          "elasticloadbalancing:ModifyTargetGroupAttributes",
          "elasticloadbalancing:RegisterInstancesWithLoadBalancer",
          "elasticloadbalancing:RegisterTargets",
          "elasticloadbalancing:SetLoadBalancerPoliciesForBackendServer",
          "elasticloadbalancing:SetLoadBalancerPoliciesOfListener",
        ]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = [
          "autoscaling:DescribeAutoScalingInstances",
          "autoscaling:DescribeTags",
          "ec2:DescribeAccountAttributes",
          "ec2:DescribeAddresses",
          "ec2:DescribeAvailabilityZones",
          "ec2:DescribeInstanceTopology",
          "ec2:DescribeInstances",
          "ec2:DescribeInternetGateways",
          "ec2:DescribeRouteTables",
          "ec2:DescribeSecurityGroups",
          "ec2:DescribeSnapshots",
          "ec2:DescribeSubnets",
          "ec2:DescribeTags",
          "ec2:DescribeVolumeStatus",
          "ec2:DescribeVolumes",
          "ec2:DescribeVolumesModifications",
          "ec2:DescribeVpcs",
          "ec2:GetSecurityGroupsForVpc",
          "elasticloadbalancing:DescribeListeners",
          "elasticloadbalancing:DescribeLoadBalancerAttributes",
          "elasticloadbalancing:DescribeLoadBalancerPolicies",
          "elasticloadbalancing:DescribeLoadBalancers",
          "elasticloadbalancing:DescribeTargetGroupAttributes",
          "elasticloadbalancing:DescribeTargetGroups",
          "elasticloadbalancing:DescribeTargetHealth",
        ]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["ec2:AttachNetworkInterface", "ec2:AttachVolume"]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/k8s.io/role/control-plane"              = ["1"]
            "aws:ResourceTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["ec2:CreateSecurityGroup"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:security-group/*"]
      },
      {
        Action   = ["ec2:CreateSecurityGroup"]
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:vpc/*"]
      },
      {
        Action = ["ec2:CreateSnapshot"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:snapshot/*"]
      },
      {
        Action = ["ec2:CreateSnapshot"]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:volume/*"]
      },
      {
        Action = ["ec2:CreateTags"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
            "ec2:CreateAction"                                      = ["CreateSecurityGroup"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:security-group/*"]
      },
      {
        Action = ["ec2:CreateTags"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
            "ec2:CreateAction"                                      = ["CreateSnapshot", "CreateVolume"]
          }
        }
        Effect = "Allow"
        Resource = [
          "arn:aws:ec2:us-east-1:*:snapshot/*",
          "arn:aws:ec2:us-east-1:*:volume/*",
        ]
      },
      {
        Action = ["ec2:CreateVolume"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:volume/*"]
      },
      {
        Action = ["ec2:CreateVolume"]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:snapshot/*"]
      },
      {
        Action = ["ec2:DeleteSnapshot", "ec2:DeleteVolume"]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/ebs.csi.aws.com/cluster"                = ["true"]
            "aws:ResourceTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action   = ["ec2:DescribeInstances", "ec2:DescribeRegions"]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action   = ["ec2:DescribeNetworkInterfaces", "ec2:DescribeVolumes"]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = [
          "ecr:BatchCheckLayerAvailability",
          "ecr:BatchGetImage",
          "ecr:DescribeRepositories",
          "ecr:GetAuthorizationToken",
          "ecr:GetDownloadUrlForLayer",
          "ecr:GetRepositoryPolicy",
          "ecr:ListImages",
        ]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["elasticloadbalancing:AddTags"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
            "elasticloadbalancing:CreateAction"                     = ["CreateListener", "CreateLoadBalancer", "CreateTargetGroup"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = [
          "elasticloadbalancing:CreateLoadBalancer",
          "elasticloadbalancing:CreateTargetGroup",
        ]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/prod.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["iam:CreateServiceLinkedRole"]
        Condition = {
          StringEquals = {
            "iam:AWSServiceName" = ["elasticloadbalancing.amazonaws.com"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["kms:Decrypt", "kms:GenerateDataKey"]
        Condition = {
          StringLike = {
            "kms:EncryptionContext:aws:s3:arn" = [
              "arn:aws:s3:::example-clusters",
              "arn:aws:s3:::example-clusters/prod.example.com/boatyard/*",
            ]
            "kms:ViaService" = ["s3.*"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
        Sid      = "IfBucketHasKmsKey"
      },
      {
        Action   = ["s3:DeleteObject"]
        Effect   = "Allow"
        Resource = ["arn:aws:s3:::example-clusters/prod.example.com/boatyard/control-plane/snapshots/*"]
      },
      {
        Action = ["s3:GetObject"]
        Effect = "Allow"
        Resource = [
          "arn:aws:s3:::example-clusters/prod.example.com/boatyard/control-plane/*",
          "arn:aws:s3:::example-clusters/prod.example.com/boatyard/nodes/*",
        ]
      },
      {
        Action   = ["s3:ListBucket"]
        Effect   = "Allow"
        Resource = ["arn:aws:s3:::example-clusters"]
      },
      {
        Action = ["s3:PutObject"]
        Effect = "Allow"
        Resource = [
          "arn:aws:s3:::example-clusters/prod.example.com/boatyard/control-plane/snapshots/*",
          "arn:aws:s3:::example-clusters/prod.example.com/boatyard/nodes/join.json",
        ]
      },
      {
        Action   = ["sqs:DeleteMessage", "sqs:ReceiveMessage"]
        Effect   = "Allow"
        Resource = ["arn:aws:sqs:us-east-1:${data.aws_caller_identity.current.account_id}:prod-example-com-nth"]
      },
    ]
    Version = "2012-10-17"
  })
}

resource "aws_iam_role_policy" "nodes-prod-example-com" {
  name = "nodes.prod.example.com"
  role = aws_iam_role.nodes-prod-example-com.name

  policy = jsonencode({
    Statement = [
      {
        Action   = ["ec2:DescribeInstances", "ec2:DescribeRegions"]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = [
          "ecr:BatchCheckLayerAvailability",
          "ecr:BatchGetImage",
          "ecr:DescribeRepositories",
          "ecr:GetAuthorizationToken",
          "ecr:GetDownloadUrlForLayer",
          "ecr:GetRepositoryPolicy",
          "ecr:ListImages",
        ]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["kms:Decrypt"]
        Condition = {
          StringLike = {
            "kms:EncryptionContext:aws:s3:arn" = [
              "arn:aws:s3:::example-clusters",
              "arn:aws:s3:::example-clusters/prod.example.com/boatyard/*",
            ]
            "kms:ViaService" = ["s3.*"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
        Sid      = "IfBucketHasKmsKey"
      },
      {
        Action   = ["s3:GetObject"]
        Effect   = "Allow"
        Resource = ["arn:aws:s3:::example-clusters/prod.example.com/boatyard/nodes/*"]
      },
    ]
    Version = "2012-10-17"
  })
}

resource "aws_internet_gateway" "prod-example-com" {
  vpc_id = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_key_pair" "kubernetes-prod-example-com-6228e0a27720080464bafcf0acbed910" {
  key_name   = "kubernetes.prod.example.com-62:28:e0:a2:77:20:08:04:64:ba:fc:f0:ac:be:d9:10"
  public_key = file("${path.module}/data/aws_key_pair_kubernetes.prod.example.com-6228e0a27720080464bafcf0acbed910_public_key")

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "kubernetes.prod.example.com-62:28:e0:a2:77:20:08:04:64:ba:fc:f0:ac:be:d9:10"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    ignore_changes = [public_key]
  }
}

resource "aws_launch_template" "control-plane-a-masters-prod-example-com" {
  name          = "control-plane-a.masters.prod.example.com"
  description   = "${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id} on ${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name} from 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-amd64-server-*"
  image_id      = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-prod-example-com-6228e0a27720080464bafcf0acbed910.id
  user_data     = filebase64("${path.module}/data/aws_launch_template_control-plane-a.masters.prod.example.com_user_data")

  tags = {
    "KubernetesCluster"                                                                                     = "prod.example.com"
    "Name"                                                                                                  = "control-plane-a.masters.prod.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "boatyard.io/cluster/prod.example.com"                                                                  = "control-plane-a.masters.prod.example.com"
    "boatyard.io/owner"                                                                                     = "f6f4f66e3619eb76"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
    "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
    "team"                                                                                                  = "platform"
  }

  depends_on = [
    aws_s3_object.control-plane--boot--b73fa443591425fe-config-json,
    aws_s3_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  block_device_mappings {
    device_name = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name

    ebs {
      volume_size           = 64
      volume_type           = "gp3"
      iops                  = 3000
      throughput            = 125
      encrypted             = true
      delete_on_termination = true
    }
  }

  network_interfaces {
    device_index                = 0
    associate_public_ip_address = false
    delete_on_termination       = true
    security_groups             = [aws_security_group.masters-prod-example-com.id]
  }

  iam_instance_profile {
    name = aws_iam_instance_profile.masters-prod-example-com.name
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  monitoring {
    enabled = false
  }

  tag_specifications {
    resource_type = "instance"

    tags = {
      "KubernetesCluster"                                                                                     = "prod.example.com"
      "Name"                                                                                                  = "control-plane-a.masters.prod.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
      "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
      "team"                                                                                                  = "platform"
    }
  }

  tag_specifications {
    resource_type = "volume"

    tags = {
      "KubernetesCluster"                                                                                     = "prod.example.com"
      "Name"                                                                                                  = "control-plane-a.masters.prod.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-a"
      "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
      "team"                                                                                                  = "platform"
    }
  }
}

resource "aws_launch_template" "control-plane-b-masters-prod-example-com" {
  name          = "control-plane-b.masters.prod.example.com"
  description   = "${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id} on ${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name} from 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-amd64-server-*"
  image_id      = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-prod-example-com-6228e0a27720080464bafcf0acbed910.id
  user_data     = filebase64("${path.module}/data/aws_launch_template_control-plane-b.masters.prod.example.com_user_data")

  tags = {
    "KubernetesCluster"                                                                                     = "prod.example.com"
    "Name"                                                                                                  = "control-plane-b.masters.prod.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "boatyard.io/cluster/prod.example.com"                                                                  = "control-plane-b.masters.prod.example.com"
    "boatyard.io/owner"                                                                                     = "f6f4f66e3619eb76"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
    "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
    "team"                                                                                                  = "platform"
  }

  depends_on = [
    aws_s3_object.control-plane--boot--73c1c5e7adb3050b-config-json,
    aws_s3_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  block_device_mappings {
    device_name = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name

    ebs {
      volume_size           = 64
      volume_type           = "gp3"
      iops                  = 3000
      throughput            = 125
      encrypted             = true
      delete_on_termination = true
    }
  }

  network_interfaces {
    device_index                = 0
    associate_public_ip_address = false
    delete_on_termination       = true
    security_groups             = [aws_security_group.masters-prod-example-com.id]
  }

  iam_instance_profile {
    name = aws_iam_instance_profile.masters-prod-example-com.name
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  monitoring {
    enabled = false
  }

  tag_specifications {
    resource_type = "instance"

    tags = {
      "KubernetesCluster"                                                                                     = "prod.example.com"
      "Name"                                                                                                  = "control-plane-b.masters.prod.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
      "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
      "team"                                                                                                  = "platform"
    }
  }

  tag_specifications {
    resource_type = "volume"

    tags = {
      "KubernetesCluster"                                                                                     = "prod.example.com"
      "Name"                                                                                                  = "control-plane-b.masters.prod.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-b"
      "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
      "team"                                                                                                  = "platform"
    }
  }
}

resource "aws_launch_template" "control-plane-c-masters-prod-example-com" {
  name          = "control-plane-c.masters.prod.example.com"
  description   = "${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id} on ${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name} from 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-amd64-server-*"
  image_id      = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id
  instance_type = "m6i.large"
  key_name      = aws_key_pair.kubernetes-prod-example-com-6228e0a27720080464bafcf0acbed910.id
  user_data     = filebase64("${path.module}/data/aws_launch_template_control-plane-c.masters.prod.example.com_user_data")

  tags = {
    "KubernetesCluster"                                                                                     = "prod.example.com"
    "Name"                                                                                                  = "control-plane-c.masters.prod.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "boatyard.io/cluster/prod.example.com"                                                                  = "control-plane-c.masters.prod.example.com"
    "boatyard.io/owner"                                                                                     = "f6f4f66e3619eb76"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
    "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
    "team"                                                                                                  = "platform"
  }

  depends_on = [
    aws_s3_object.control-plane--boot--9a1aea0ab0688780-config-json,
    aws_s3_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  block_device_mappings {
    device_name = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name

    ebs {
      volume_size           = 64
      volume_type           = "gp3"
      iops                  = 3000
      throughput            = 125
      encrypted             = true
      delete_on_termination = true
    }
  }

  network_interfaces {
    device_index                = 0
    associate_public_ip_address = false
    delete_on_termination       = true
    security_groups             = [aws_security_group.masters-prod-example-com.id]
  }

  iam_instance_profile {
    name = aws_iam_instance_profile.masters-prod-example-com.name
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  monitoring {
    enabled = false
  }

  tag_specifications {
    resource_type = "instance"

    tags = {
      "KubernetesCluster"                                                                                     = "prod.example.com"
      "Name"                                                                                                  = "control-plane-c.masters.prod.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
      "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
      "team"                                                                                                  = "platform"
    }
  }

  tag_specifications {
    resource_type = "volume"

    tags = {
      "KubernetesCluster"                                                                                     = "prod.example.com"
      "Name"                                                                                                  = "control-plane-c.masters.prod.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane-c"
      "kubernetes.io/cluster/prod.example.com"                                                                = "owned"
      "team"                                                                                                  = "platform"
    }
  }
}

resource "aws_launch_template" "nodes-prod-example-com" {
  name          = "nodes.prod.example.com"
  description   = "${data.aws_ami.ubuntu-resolute-26-04-arm64-server-_-7ce4dcf4.id} on ${data.aws_ami.ubuntu-resolute-26-04-arm64-server-_-7ce4dcf4.root_device_name} from 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-arm64-server-*"
  image_id      = data.aws_ami.ubuntu-resolute-26-04-arm64-server-_-7ce4dcf4.id
  instance_type = "m7g.xlarge"
  key_name      = aws_key_pair.kubernetes-prod-example-com-6228e0a27720080464bafcf0acbed910.id
  user_data     = filebase64("${path.module}/data/aws_launch_template_nodes.prod.example.com_user_data")

  tags = {
    "KubernetesCluster"                                                          = "prod.example.com"
    "Name"                                                                       = "nodes.prod.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "boatyard.io/cluster/prod.example.com"                                       = "nodes.prod.example.com"
    "boatyard.io/owner"                                                          = "f6f4f66e3619eb76"
    "k8s.io/cluster-autoscaler/node-template/label/example.com/pool"             = "general"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/prod.example.com"                                     = "owned"
    "team"                                                                       = "platform"
  }

  depends_on = [
    aws_s3_object.nodes--boot--2c301c37445ed853-config-json,
    aws_s3_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  block_device_mappings {
    device_name = data.aws_ami.ubuntu-resolute-26-04-arm64-server-_-7ce4dcf4.root_device_name

    ebs {
      volume_size           = 128
      volume_type           = "gp3"
      iops                  = 3000
      throughput            = 125
      encrypted             = true
      delete_on_termination = true
    }
  }

  network_interfaces {
    device_index                = 0
    associate_public_ip_address = false
    delete_on_termination       = true
    security_groups             = [aws_security_group.nodes-prod-example-com.id]
  }

  iam_instance_profile {
    name = aws_iam_instance_profile.nodes-prod-example-com.name
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  monitoring {
    enabled = false
  }

  tag_specifications {
    resource_type = "instance"

    tags = {
      "KubernetesCluster"                                                          = "prod.example.com"
      "Name"                                                                       = "nodes.prod.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/example.com/pool"             = "general"
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/prod.example.com"                                     = "owned"
      "team"                                                                       = "platform"
    }
  }

  tag_specifications {
    resource_type = "volume"

    tags = {
      "KubernetesCluster"                                                          = "prod.example.com"
      "Name"                                                                       = "nodes.prod.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/example.com/pool"             = "general"
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/prod.example.com"                                     = "owned"
      "team"                                                                       = "platform"
    }
  }
}

resource "aws_lb" "api-prod-example-com" {
  name                             = "api-prod-example-com-9ufptm"
  load_balancer_type               = "network"
  internal                         = false
  security_groups                  = [aws_security_group.api-elb-prod-example-com.id]
  enable_cross_zone_load_balancing = true
  depends_on                       = [aws_internet_gateway.prod-example-com]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "api.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "api.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  subnet_mapping {
    subnet_id = aws_subnet.utility-us-east-1a-prod-example-com.id
  }

  subnet_mapping {
    subnet_id = aws_subnet.utility-us-east-1b-prod-example-com.id
  }

  subnet_mapping {
    subnet_id = aws_subnet.utility-us-east-1c-prod-example-com.id
  }
}

resource "aws_lb_listener" "api-prod-example-com-443" {
  load_balancer_arn = aws_lb.api-prod-example-com.id
  port              = 443
  protocol          = "TCP"

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.tcp-prod-example-com-585okf.id
  }
}

resource "aws_lb_target_group" "tcp-prod-example-com-585okf" {
  name                   = "tcp-prod-example-com-585okf"
  vpc_id                 = aws_vpc.prod-example-com.id
  port                   = 443
  protocol               = "TCP"
  deregistration_delay   = 30
  connection_termination = true
  preserve_client_ip     = false

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "tcp-prod-example-com-585okf"
    "boatyard.io/cluster/prod.example.com"   = "tcp-prod-example-com-585okf"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  health_check {
    protocol            = "TCP"
    port                = "traffic-port"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

resource "aws_nat_gateway" "us-east-1a-prod-example-com" {
  subnet_id     = aws_subnet.utility-us-east-1a-prod-example-com.id
  allocation_id = aws_eip.us-east-1a-prod-example-com.id
  depends_on    = [aws_internet_gateway.prod-example-com]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1a.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1a.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_nat_gateway" "us-east-1b-prod-example-com" {
  subnet_id     = aws_subnet.utility-us-east-1b-prod-example-com.id
  allocation_id = aws_eip.us-east-1b-prod-example-com.id
  depends_on    = [aws_internet_gateway.prod-example-com]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1b.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1b.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_nat_gateway" "us-east-1c-prod-example-com" {
  subnet_id     = aws_subnet.utility-us-east-1c-prod-example-com.id
  allocation_id = aws_eip.us-east-1c-prod-example-com.id
  depends_on    = [aws_internet_gateway.prod-example-com]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1c.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1c.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_network_interface" "control-plane-a-masters-prod-example-com" {
  subnet_id       = aws_subnet.us-east-1a-prod-example-com.id
  security_groups = [aws_security_group.masters-prod-example-com.id]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "control-plane-a.masters.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "control-plane-a.masters.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_network_interface" "control-plane-b-masters-prod-example-com" {
  subnet_id       = aws_subnet.us-east-1b-prod-example-com.id
  security_groups = [aws_security_group.masters-prod-example-com.id]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "control-plane-b.masters.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "control-plane-b.masters.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_network_interface" "control-plane-c-masters-prod-example-com" {
  subnet_id       = aws_subnet.us-east-1c-prod-example-com.id
  security_groups = [aws_security_group.masters-prod-example-com.id]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "control-plane-c.masters.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "control-plane-c.masters.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_route" "route-0-0-0-0--0" {
  route_table_id         = aws_route_table.prod-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.prod-example-com.id
}

resource "aws_route" "route-__--0" {
  route_table_id              = aws_route_table.prod-example-com.id
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.prod-example-com.id
}

resource "aws_route" "route-private-us-east-1a-0-0-0-0--0" {
  route_table_id         = aws_route_table.private-us-east-1a-prod-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.us-east-1a-prod-example-com.id
}

resource "aws_route" "route-private-us-east-1b-0-0-0-0--0" {
  route_table_id         = aws_route_table.private-us-east-1b-prod-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.us-east-1b-prod-example-com.id
}

resource "aws_route" "route-private-us-east-1c-0-0-0-0--0" {
  route_table_id         = aws_route_table.private-us-east-1c-prod-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.us-east-1c-prod-example-com.id
}

resource "aws_route53_record" "api-prod-example-com" {
  zone_id = data.aws_route53_zone.example-com.zone_id
  name    = "api.prod.example.com"
  type    = "A"

  alias {
    name                   = aws_lb.api-prod-example-com.dns_name
    zone_id                = aws_lb.api-prod-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-prod-example-com-AAAA" {
  zone_id = data.aws_route53_zone.example-com.zone_id
  name    = "api.prod.example.com"
  type    = "AAAA"

  alias {
    name                   = aws_lb.api-prod-example-com.dns_name
    zone_id                = aws_lb.api-prod-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route_table" "private-us-east-1a-prod-example-com" {
  vpc_id = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "private-us-east-1a.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "private-us-east-1a.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/kops/role"                = "private-us-east-1a"
    "team"                                   = "platform"
  }
}

resource "aws_route_table" "private-us-east-1b-prod-example-com" {
  vpc_id = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "private-us-east-1b.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "private-us-east-1b.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/kops/role"                = "private-us-east-1b"
    "team"                                   = "platform"
  }
}

resource "aws_route_table" "private-us-east-1c-prod-example-com" {
  vpc_id = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "private-us-east-1c.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "private-us-east-1c.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/kops/role"                = "private-us-east-1c"
    "team"                                   = "platform"
  }
}

resource "aws_route_table" "prod-example-com" {
  vpc_id = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/kops/role"                = "public"
    "team"                                   = "platform"
  }
}

resource "aws_route_table_association" "private-us-east-1a-prod-example-com" {
  subnet_id      = aws_subnet.us-east-1a-prod-example-com.id
  route_table_id = aws_route_table.private-us-east-1a-prod-example-com.id
}

resource "aws_route_table_association" "private-us-east-1b-prod-example-com" {
  subnet_id      = aws_subnet.us-east-1b-prod-example-com.id
  route_table_id = aws_route_table.private-us-east-1b-prod-example-com.id
}

resource "aws_route_table_association" "private-us-east-1c-prod-example-com" {
  subnet_id      = aws_subnet.us-east-1c-prod-example-com.id
  route_table_id = aws_route_table.private-us-east-1c-prod-example-com.id
}

resource "aws_route_table_association" "utility-us-east-1a-prod-example-com" {
  subnet_id      = aws_subnet.utility-us-east-1a-prod-example-com.id
  route_table_id = aws_route_table.prod-example-com.id
}

resource "aws_route_table_association" "utility-us-east-1b-prod-example-com" {
  subnet_id      = aws_subnet.utility-us-east-1b-prod-example-com.id
  route_table_id = aws_route_table.prod-example-com.id
}

resource "aws_route_table_association" "utility-us-east-1c-prod-example-com" {
  subnet_id      = aws_subnet.utility-us-east-1c-prod-example-com.id
  route_table_id = aws_route_table.prod-example-com.id
}

resource "aws_s3_object" "control-plane--addons-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/control-plane/addons.json"

  content = join("\n", [
    "[",
    "  {",
    "    \"apiVersion\": \"boatyard.io/v1\",",
    "    \"kind\": \"HelmRelease\",",
    "    \"metadata\": {",
    "      \"name\": \"aws-cloud-controller-manager\",",
    "      \"namespace\": \"kube-system\"",
    "    },",
    "    \"spec\": {",
    "      \"chart\": \"aws-cloud-controller-manager\",",
    "      \"repository\": \"https://kubernetes.github.io/cloud-provider-aws\",",
    "      \"values\": {",
    "        \"args\": [",
    "          \"--cloud-provider=aws\",",
    "          \"--cluster-name=prod.example.com\",",
    "          \"--configure-cloud-routes=false\",",
    "          \"--v=2\"",
    "        ],",
    "        \"env\": [",
    "          {",
    "            \"name\": \"KUBERNETES_SERVICE_HOST\",",
    "            \"value\": \"127.0.0.1\"",
    "          },",
    "          {",
    "            \"name\": \"KUBERNETES_SERVICE_PORT\",",
    "            \"value\": \"443\"",
    "          }",
    "        ],",
    "        \"hostNetworking\": true,",
    "        \"image\": {",
    "          \"tag\": \"v1.34.0\"",
    "        },",
    "        \"nodeSelector\": {",
    "          \"node-role.kubernetes.io/control-plane\": \"\"",
    "        },",
    "        \"tolerations\": [",
    "          {",
    "            \"key\": \"node-role.kubernetes.io/control-plane\",",
    "            \"operator\": \"Exists\"",
    "          },",
    "          {",
    "            \"key\": \"node.cloudprovider.kubernetes.io/uninitialized\",",
    "            \"operator\": \"Exists\"",
    "          },",
    "          {",
    "            \"key\": \"node.kubernetes.io/not-ready\",",
    "            \"operator\": \"Exists\"",
    "          },",
    "          {",
    "            \"key\": \"node.kubernetes.io/network-unavailable\",",
    "            \"operator\": \"Exists\"",
    "          },",
    "          {",
    "            \"key\": \"node.cilium.io/agent-not-ready\",",
    "            \"operator\": \"Exists\"",
    "          }",
    "        ]",
    "      },",
    "      \"version\": \"0.0.10\"",
    "    }",
    "  },",
    "  {",
    "    \"apiVersion\": \"boatyard.io/v1\",",
    "    \"kind\": \"HelmRelease\",",
    "    \"metadata\": {",
    "      \"name\": \"aws-ebs-csi-driver\",",
    "      \"namespace\": \"kube-system\"",
    "    },",
    "    \"spec\": {",
    "      \"chart\": \"aws-ebs-csi-driver\",",
    "      \"repository\": \"https://kubernetes-sigs.github.io/aws-ebs-csi-driver\",",
    "      \"values\": {",
    "        \"controller\": {",
    "          \"extraVolumeTags\": {",
    "            \"team\": \"platform\"",
    "          },",
    "          \"k8sTagClusterId\": \"prod.example.com\",",
    "          \"nodeSelector\": {",
    "            \"node-role.kubernetes.io/control-plane\": \"\"",
    "          },",
    "          \"region\": \"us-east-1\",",
    "          \"replicaCount\": 2,",
    "          \"tolerations\": [",
    "            {",
    "              \"key\": \"node-role.kubernetes.io/control-plane\",",
    "              \"operator\": \"Exists\"",
    "            }",
    "          ],",
    "          \"updateStrategy\": {",
    "            \"rollingUpdate\": {",
    "              \"maxSurge\": 0,",
    "              \"maxUnavailable\": 1",
    "            },",
    "            \"type\": \"RollingUpdate\"",
    "          }",
    "        }",
    "      },",
    "      \"version\": \"2.52.0\"",
    "    }",
    "  },",
    "  {",
    "    \"apiVersion\": \"apps/v1\",",
    "    \"kind\": \"Deployment\",",
    "    \"metadata\": {",
    "      \"annotations\": {",
    "        \"boatyard.io/amends-chart\": \"true\"",
    "      },",
    "      \"name\": \"ebs-csi-controller\",",
    "      \"namespace\": \"kube-system\"",
    "    },",
    "    \"spec\": {",
    "      \"template\": {",
    "        \"spec\": {",
    "          \"hostNetwork\": true",
    "        }",
    "      }",
    "    }",
    "  },",
    "  {",
    "    \"allowVolumeExpansion\": true,",
    "    \"apiVersion\": \"storage.k8s.io/v1\",",
    "    \"kind\": \"StorageClass\",",
    "    \"metadata\": {",
    "      \"annotations\": {",
    "        \"storageclass.kubernetes.io/is-default-class\": \"true\"",
    "      },",
    "      \"name\": \"gp3\"",
    "    },",
    "    \"parameters\": {",
    "      \"encrypted\": \"true\",",
    "      \"type\": \"gp3\"",
    "    },",
    "    \"provisioner\": \"ebs.csi.aws.com\",",
    "    \"volumeBindingMode\": \"WaitForFirstConsumer\"",
    "  },",
    "  {",
    "    \"apiVersion\": \"boatyard.io/v1\",",
    "    \"kind\": \"HelmRelease\",",
    "    \"metadata\": {",
    "      \"name\": \"aws-node-termination-handler\",",
    "      \"namespace\": \"kube-system\"",
    "    },",
    "    \"spec\": {",
    "      \"chart\": \"aws-node-termination-handler\",",
    "      \"repository\": \"oci://public.ecr.aws/aws-ec2/helm\",",
    "      \"values\": {",
    "        \"awsRegion\": \"us-east-1\",",
    "        \"enableSqsTerminationDraining\": true,",
    "        \"excludeFromLoadBalancers\": true,",
    "        \"fullnameOverride\": \"aws-node-termination-handler\",",
    "        \"managedTag\": \"aws-node-termination-handler/managed\",",
    "        \"nodeSelector\": {",
    "          \"node-role.kubernetes.io/control-plane\": \"\"",
    "        },",
    "        \"probes\": {",
    "          \"httpGet\": {",
    "            \"port\": 8086",
    "          }",
    "        },",
    "        \"queueURL\": \"https://sqs.us-east-1.amazonaws.com/${data.aws_caller_identity.current.account_id}/prod-example-com-nth\",",
    "        \"replicas\": 2,",
    "        \"serviceAccount\": {",
    "          \"name\": \"aws-node-termination-handler\"",
    "        },",
    "        \"strategy\": {",
    "          \"rollingUpdate\": {",
    "            \"maxSurge\": 0,",
    "            \"maxUnavailable\": 1",
    "          },",
    "          \"type\": \"RollingUpdate\"",
    "        },",
    "        \"tolerations\": [",
    "          {",
    "            \"key\": \"node-role.kubernetes.io/control-plane\",",
    "            \"operator\": \"Exists\"",
    "          }",
    "        ],",
    "        \"useProviderId\": true",
    "      },",
    "      \"version\": \"0.27.1\"",
    "    }",
    "  },",
    "  {",
    "    \"apiVersion\": \"apps/v1\",",
    "    \"kind\": \"Deployment\",",
    "    \"metadata\": {",
    "      \"annotations\": {",
    "        \"boatyard.io/amends-chart\": \"true\"",
    "      },",
    "      \"name\": \"aws-node-termination-handler\",",
    "      \"namespace\": \"kube-system\"",
    "    },",
    "    \"spec\": {",
    "      \"template\": {",
    "        \"spec\": {",
    "          \"hostNetwork\": true",
    "        }",
    "      }",
    "    }",
    "  }",
    "]",
    "",
  ])
}

resource "aws_s3_object" "control-plane--boot--73c1c5e7adb3050b-config-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/control-plane/boot/73c1c5e7adb3050b-config.json"
  source = "${path.module}/data/control-plane_boot_73c1c5e7adb3050b-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "control-plane--boot--9a1aea0ab0688780-config-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/control-plane/boot/9a1aea0ab0688780-config.json"
  source = "${path.module}/data/control-plane_boot_9a1aea0ab0688780-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "control-plane--boot--b73fa443591425fe-config-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/control-plane/boot/b73fa443591425fe-config.json"
  source = "${path.module}/data/control-plane_boot_b73fa443591425fe-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "control-plane--groups-json" {
  bucket  = "example-clusters"
  key     = "prod.example.com/boatyard/control-plane/groups.json"
  content = file("${path.module}/data/control-plane_groups.json")
}

resource "aws_s3_object" "control-plane--members-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/control-plane/members.json"

  content = join("\n", [
    "{",
    "  \"control-plane-a\": {",
    "    \"address\": \"${aws_network_interface.control-plane-a-masters-prod-example-com.private_ip}\",",
    "    \"cidr\": \"10.20.32.0/19\",",
    "    \"interface\": \"${aws_network_interface.control-plane-a-masters-prod-example-com.id}\",",
    "    \"volumes\": {",
    "      \"events\": \"${aws_ebs_volume.a-etcd-events-prod-example-com.id}\",",
    "      \"main\": \"${aws_ebs_volume.a-etcd-main-prod-example-com.id}\"",
    "    }",
    "  },",
    "  \"control-plane-b\": {",
    "    \"address\": \"${aws_network_interface.control-plane-b-masters-prod-example-com.private_ip}\",",
    "    \"cidr\": \"10.20.64.0/19\",",
    "    \"interface\": \"${aws_network_interface.control-plane-b-masters-prod-example-com.id}\",",
    "    \"volumes\": {",
    "      \"events\": \"${aws_ebs_volume.b-etcd-events-prod-example-com.id}\",",
    "      \"main\": \"${aws_ebs_volume.b-etcd-main-prod-example-com.id}\"",
    "    }",
    "  },",
    "  \"control-plane-c\": {",
    "    \"address\": \"${aws_network_interface.control-plane-c-masters-prod-example-com.private_ip}\",",
    "    \"cidr\": \"10.20.96.0/19\",",
    "    \"interface\": \"${aws_network_interface.control-plane-c-masters-prod-example-com.id}\",",
    "    \"volumes\": {",
    "      \"events\": \"${aws_ebs_volume.c-etcd-events-prod-example-com.id}\",",
    "      \"main\": \"${aws_ebs_volume.c-etcd-main-prod-example-com.id}\"",
    "    }",
    "  },",
    "  \"dns\": null",
    "}",
    "",
  ])
}

resource "aws_s3_object" "control-plane--version-json" {
  bucket  = "example-clusters"
  key     = "prod.example.com/boatyard/control-plane/version.json"
  content = "{\"kubernetesVersion\": \"1.34.3\"}\n"
}

resource "aws_s3_object" "nodes--boot--2c301c37445ed853-config-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/nodes/boot/2c301c37445ed853-config.json"
  source = "${path.module}/data/nodes_boot_2c301c37445ed853-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "nodes--boot--e06bcaa32d1e6a87-program-pyz" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/nodes/boot/e06bcaa32d1e6a87-program.pyz"
  source = "${path.module}/data/nodes_boot_e06bcaa32d1e6a87-program.pyz"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "nodes--endpoint-json" {
  bucket = "example-clusters"
  key    = "prod.example.com/boatyard/nodes/endpoint.json"

  content = join("\n", [
    "{",
    "  \"addresses\": [",
    "    \"${aws_network_interface.control-plane-a-masters-prod-example-com.private_ip}\",",
    "    \"${aws_network_interface.control-plane-b-masters-prod-example-com.private_ip}\",",
    "    \"${aws_network_interface.control-plane-c-masters-prod-example-com.private_ip}\"",
    "  ],",
    "  \"host\": \"api.internal.prod.example.com\",",
    "  \"names\": [",
    "    \"api.internal.prod.example.com\",",
    "    \"api.prod.example.com\",",
    "    \"${aws_lb.api-prod-example-com.dns_name}\"",
    "  ],",
    "  \"public\": \"api.prod.example.com\"",
    "}",
    "",
  ])
}

resource "aws_security_group" "api-elb-prod-example-com" {
  name        = "api-elb.prod.example.com"
  description = "Security group for api ELB"
  vpc_id      = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "api-elb.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "api-elb.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_security_group" "masters-prod-example-com" {
  name        = "masters.prod.example.com"
  description = "Security group for masters"
  vpc_id      = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "masters.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "masters.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_security_group" "nodes-prod-example-com" {
  name        = "nodes.prod.example.com"
  description = "Security group for nodes"
  vpc_id      = aws_vpc.prod-example-com.id

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "nodes.prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "nodes.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_security_group_rule" "from-10-20-0-0--16-ingress-tcp-22to22-masters-prod-example-com" {
  security_group_id = aws_security_group.masters-prod-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_blocks       = ["10.20.0.0/16"]
}

resource "aws_security_group_rule" "from-10-20-0-0--16-ingress-tcp-22to22-nodes-prod-example-com" {
  security_group_id = aws_security_group.nodes-prod-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_blocks       = ["10.20.0.0/16"]
}

resource "aws_security_group_rule" "from-2001_db8__--32-ingress-tcp-443to443-api-elb-prod-example-com" {
  security_group_id = aws_security_group.api-elb-prod-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  ipv6_cidr_blocks  = ["2001:db8::/32"]
}

resource "aws_security_group_rule" "from-203-0-113-0--24-ingress-tcp-443to443-api-elb-prod-example-com" {
  security_group_id = aws_security_group.api-elb-prod-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_blocks       = ["203.0.113.0/24"]
}

resource "aws_security_group_rule" "from-api-elb-prod-example-com-egress-all-0to0-0-0-0-0--0" {
  security_group_id = aws_security_group.api-elb-prod-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "from-api-elb-prod-example-com-egress-all-0to0-__--0" {
  security_group_id = aws_security_group.api-elb-prod-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_security_group_rule" "from-masters-prod-example-com-egress-all-0to0-0-0-0-0--0" {
  security_group_id = aws_security_group.masters-prod-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "from-masters-prod-example-com-egress-all-0to0-__--0" {
  security_group_id = aws_security_group.masters-prod-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_security_group_rule" "from-masters-prod-example-com-ingress-all-0to0-masters-prod-example-com" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.masters-prod-example-com.id
}

resource "aws_security_group_rule" "from-masters-prod-example-com-ingress-all-0to0-nodes-prod-example-com" {
  security_group_id        = aws_security_group.nodes-prod-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.masters-prod-example-com.id
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-egress-all-0to0-0-0-0-0--0" {
  security_group_id = aws_security_group.nodes-prod-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-egress-all-0to0-__--0" {
  security_group_id = aws_security_group.nodes-prod-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-ingress-all-0to0-nodes-prod-example-com" {
  security_group_id        = aws_security_group.nodes-prod-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.nodes-prod-example-com.id
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-ingress-tcp-1to2378-masters-prod-example-com" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 1
  to_port                  = 2378
  source_security_group_id = aws_security_group.nodes-prod-example-com.id
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-ingress-tcp-2382to2580-masters-prod-example-com" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 2382
  to_port                  = 2580
  source_security_group_id = aws_security_group.nodes-prod-example-com.id
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-ingress-tcp-2583to4001-masters-prod-example-com" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 2583
  to_port                  = 4001
  source_security_group_id = aws_security_group.nodes-prod-example-com.id
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-ingress-tcp-4003to65535-masters-prod-example-com" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 4003
  to_port                  = 65535
  source_security_group_id = aws_security_group.nodes-prod-example-com.id
}

resource "aws_security_group_rule" "from-nodes-prod-example-com-ingress-udp-1to65535-masters-prod-example-com" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "udp"
  from_port                = 1
  to_port                  = 65535
  source_security_group_id = aws_security_group.nodes-prod-example-com.id
}

resource "aws_security_group_rule" "https-elb-to-master" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
  source_security_group_id = aws_security_group.api-elb-prod-example-com.id
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-203-0-113-0--24" {
  security_group_id = aws_security_group.api-elb-prod-example-com.id
  type              = "ingress"
  protocol          = "icmp"
  from_port         = 3
  to_port           = 4
  cidr_blocks       = ["203.0.113.0/24"]
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  security_group_id        = aws_security_group.api-elb-prod-example-com.id
  type                     = "ingress"
  protocol                 = "icmp"
  from_port                = 3
  to_port                  = 4
  source_security_group_id = aws_security_group.masters-prod-example-com.id
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  security_group_id        = aws_security_group.masters-prod-example-com.id
  type                     = "ingress"
  protocol                 = "icmp"
  from_port                = 3
  to_port                  = 4
  source_security_group_id = aws_security_group.api-elb-prod-example-com.id
}

resource "aws_security_group_rule" "icmpv6-pmtu-api-elb-2001_db8__--32" {
  security_group_id = aws_security_group.api-elb-prod-example-com.id
  type              = "ingress"
  protocol          = "icmpv6"
  from_port         = -1
  to_port           = -1
  ipv6_cidr_blocks  = ["2001:db8::/32"]
}

resource "aws_sqs_queue" "prod-example-com-nth" {
  name                      = "prod-example-com-nth"
  message_retention_seconds = 300

  policy = jsonencode({
    Statement = [
      {
        Action = ["sqs:SendMessage"]
        Condition = {
          ArnLike = {
            "aws:SourceArn" = ["arn:aws:events:us-east-1:${data.aws_caller_identity.current.account_id}:rule/prod.example.com-*"]
          }
        }
        Effect = "Allow"
        Principal = {
          Service = ["events.amazonaws.com"]
        }
        Resource = ["arn:aws:sqs:us-east-1:${data.aws_caller_identity.current.account_id}:prod-example-com-nth"]
      },
    ]
    Version = "2012-10-17"
  })

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod-example-com-nth"
    "boatyard.io/cluster/prod.example.com"   = "prod-example-com-nth"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }

  lifecycle {
    ignore_changes = [max_message_size]
  }
}

resource "aws_subnet" "us-east-1a-prod-example-com" {
  vpc_id            = aws_vpc.prod-example-com.id
  availability_zone = "us-east-1a"
  cidr_block        = "10.20.32.0/19"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1a.prod.example.com"
    "SubnetType"                             = "Private"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1a.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/role/internal-elb"        = "1"
    "team"                                   = "platform"
  }
}

resource "aws_subnet" "us-east-1b-prod-example-com" {
  vpc_id            = aws_vpc.prod-example-com.id
  availability_zone = "us-east-1b"
  cidr_block        = "10.20.64.0/19"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1b.prod.example.com"
    "SubnetType"                             = "Private"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1b.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/role/internal-elb"        = "1"
    "team"                                   = "platform"
  }
}

resource "aws_subnet" "us-east-1c-prod-example-com" {
  vpc_id            = aws_vpc.prod-example-com.id
  availability_zone = "us-east-1c"
  cidr_block        = "10.20.96.0/19"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "us-east-1c.prod.example.com"
    "SubnetType"                             = "Private"
    "boatyard.io/cluster/prod.example.com"   = "us-east-1c.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/role/internal-elb"        = "1"
    "team"                                   = "platform"
  }
}

resource "aws_subnet" "utility-us-east-1a-prod-example-com" {
  vpc_id            = aws_vpc.prod-example-com.id
  availability_zone = "us-east-1a"
  cidr_block        = "10.20.0.0/22"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "utility-us-east-1a.prod.example.com"
    "SubnetType"                             = "Utility"
    "boatyard.io/cluster/prod.example.com"   = "utility-us-east-1a.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/role/elb"                 = "1"
    "team"                                   = "platform"
  }
}

resource "aws_subnet" "utility-us-east-1b-prod-example-com" {
  vpc_id            = aws_vpc.prod-example-com.id
  availability_zone = "us-east-1b"
  cidr_block        = "10.20.4.0/22"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "utility-us-east-1b.prod.example.com"
    "SubnetType"                             = "Utility"
    "boatyard.io/cluster/prod.example.com"   = "utility-us-east-1b.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/role/elb"                 = "1"
    "team"                                   = "platform"
  }
}

resource "aws_subnet" "utility-us-east-1c-prod-example-com" {
  vpc_id            = aws_vpc.prod-example-com.id
  availability_zone = "us-east-1c"
  cidr_block        = "10.20.8.0/22"

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "utility-us-east-1c.prod.example.com"
    "SubnetType"                             = "Utility"
    "boatyard.io/cluster/prod.example.com"   = "utility-us-east-1c.prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "kubernetes.io/role/elb"                 = "1"
    "team"                                   = "platform"
  }
}

resource "aws_vpc" "prod-example-com" {
  cidr_block                       = "10.20.0.0/16"
  assign_generated_ipv6_cidr_block = true
  enable_dns_support               = true
  enable_dns_hostnames             = true

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_vpc_dhcp_options" "prod-example-com" {
  domain_name         = "ec2.internal"
  domain_name_servers = ["AmazonProvidedDNS"]

  tags = {
    "KubernetesCluster"                      = "prod.example.com"
    "Name"                                   = "prod.example.com"
    "boatyard.io/cluster/prod.example.com"   = "prod.example.com"
    "boatyard.io/owner"                      = "f6f4f66e3619eb76"
    "kubernetes.io/cluster/prod.example.com" = "owned"
    "team"                                   = "platform"
  }
}

resource "aws_vpc_dhcp_options_association" "prod-example-com" {
  vpc_id          = aws_vpc.prod-example-com.id
  dhcp_options_id = aws_vpc_dhcp_options.prod-example-com.id
}
