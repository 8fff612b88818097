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
  cluster_name                 = "shop.example.com"
  master_autoscaling_group_ids = [aws_autoscaling_group.control-plane-masters-shop-example-com.id]
  master_security_group_ids = [
    aws_security_group.masters-shop-example-com.id,
    "sg-0123456789abcdef0",
  ]
  masters_role_arn           = aws_iam_role.masters-shop-example-com.arn
  masters_role_name          = aws_iam_role.masters-shop-example-com.name
  node_autoscaling_group_ids = [aws_autoscaling_group.nodes-shop-example-com.id]
  node_security_group_ids = [
    aws_security_group.nodes-shop-example-com.id,
    "sg-0123456789abcdef0",
  ]
  node_subnet_ids       = ["subnet-0123456789abcdef0"]
  nodes_role_arn        = aws_iam_role.nodes-shop-example-com.arn
  nodes_role_name       = aws_iam_role.nodes-shop-example-com.name
  region                = "us-east-1"
  route_table_public_id = aws_route_table.shop-example-com.id
  subnet_ids            = ["subnet-0123456789abcdef0"]
  subnet_us-east-1a_id  = "subnet-0123456789abcdef0"
  subnet_us-east-1b_id  = aws_subnet.us-east-1b-shop-example-com.id
  vpc_cidr_block        = data.aws_vpc.vpc-0123456789abcdef0.cidr_block
  vpc_id                = "vpc-0123456789abcdef0"
  vpc_ipv6_cidr_block   = data.aws_vpc.vpc-0123456789abcdef0.ipv6_cidr_block
  vpc_ipv6_cidr_length  = try(tonumber(element(split("/", data.aws_vpc.vpc-0123456789abcdef0.ipv6_cidr_block), 1)), null)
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

output "route_table_public_id" {
  value = local.route_table_public_id
}

output "subnet_ids" {
  value = local.subnet_ids
}

output "subnet_us-east-1a_id" {
  value = local.subnet_us-east-1a_id
}

output "subnet_us-east-1b_id" {
  value = local.subnet_us-east-1b_id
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

data "aws_caller_identity" "current" {}

data "aws_internet_gateway" "vpc-0123456789abcdef0" {
  filter {
    name   = "attachment.vpc-id"
    values = ["vpc-0123456789abcdef0"]
  }
}

data "aws_vpc" "vpc-0123456789abcdef0" {
  filter {
    name   = "vpc-id"
    values = ["vpc-0123456789abcdef0"]
  }
}

resource "aws_autoscaling_group" "control-plane-masters-shop-example-com" {
  name                  = "control-plane.masters.shop.example.com"
  min_size              = 1
  max_size              = 1
  vpc_zone_identifier   = ["subnet-0123456789abcdef0"]
  max_instance_lifetime = 0
  metrics_granularity   = "1Minute"
  target_group_arns     = [aws_lb_target_group.tcp-shop-example-com-6drohs.id]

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
    aws_iam_instance_profile.masters-shop-example-com,
    aws_iam_role.masters-shop-example-com,
    aws_iam_role_policy.masters-shop-example-com,
    aws_s3_object.control-plane--members-json,
    aws_s3_object.nodes--endpoint-json,
  ]

  launch_template {
    id      = aws_launch_template.control-plane-masters-shop-example-com.id
    version = "$Latest"
  }

  tag {
    key                 = "KubernetesCluster"
    value               = "shop.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "Name"
    value               = "control-plane.masters.shop.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "aws-node-termination-handler/managed"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "boatyard.io/cluster/shop.example.com"
    value               = "control-plane.masters.shop.example.com"
    propagate_at_launch = false
  }

  tag {
    key                 = "boatyard.io/owner"
    value               = "ee957f737238712e"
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
    value               = "control-plane"
    propagate_at_launch = true
  }

  tag {
    key                 = "kubernetes.io/cluster/shop.example.com"
    value               = "owned"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_group" "nodes-shop-example-com" {
  name                  = "nodes.shop.example.com"
  min_size              = 2
  max_size              = 4
  vpc_zone_identifier   = ["subnet-0123456789abcdef0"]
  max_instance_lifetime = 0
  metrics_granularity   = "1Minute"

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
    aws_iam_instance_profile.nodes-shop-example-com,
    aws_iam_role.nodes-shop-example-com,
    aws_iam_role_policy.nodes-shop-example-com,
    aws_s3_object.control-plane--members-json,
    aws_s3_object.nodes--endpoint-json,
  ]

  launch_template {
    id      = aws_launch_template.nodes-shop-example-com.id
    version = "$Latest"
  }

  tag {
    key                 = "KubernetesCluster"
    value               = "shop.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "Name"
    value               = "nodes.shop.example.com"
    propagate_at_launch = true
  }

  tag {
    key                 = "aws-node-termination-handler/managed"
    value               = ""
    propagate_at_launch = true
  }

  tag {
    key                 = "boatyard.io/cluster/shop.example.com"
    value               = "nodes.shop.example.com"
    propagate_at_launch = false
  }

  tag {
    key                 = "boatyard.io/owner"
    value               = "ee957f737238712e"
    propagate_at_launch = false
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
    key                 = "kubernetes.io/cluster/shop.example.com"
    value               = "owned"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_lifecycle_hook" "control-plane-NTHLifecycleHook" {
  name                   = "control-plane-NTHLifecycleHook"
  autoscaling_group_name = aws_autoscaling_group.control-plane-masters-shop-example-com.id
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 300
  default_result         = "CONTINUE"
}

resource "aws_autoscaling_lifecycle_hook" "nodes-NTHLifecycleHook" {
  name                   = "nodes-NTHLifecycleHook"
  autoscaling_group_name = aws_autoscaling_group.nodes-shop-example-com.id
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 300
  default_result         = "CONTINUE"
}

resource "aws_cloudwatch_event_rule" "shop-example-com-ASGLifecycle" {
  name        = "shop.example.com-ASGLifecycle"
  description = "boatyard.io/owner=ee957f737238712e"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail-type" = ["EC2 Instance-terminate Lifecycle Action"]
    "source"      = ["aws.autoscaling"]
  })

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "shop.example.com-ASGLifecycle"
    "boatyard.io/cluster/shop.example.com"   = "shop.example.com-ASGLifecycle"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "shop-example-com-InstanceScheduledChange" {
  name        = "shop.example.com-InstanceScheduledChange"
  description = "boatyard.io/owner=ee957f737238712e"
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
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "shop.example.com-InstanceScheduledChange"
    "boatyard.io/cluster/shop.example.com"   = "shop.example.com-InstanceScheduledChange"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "shop-example-com-InstanceStateChange" {
  name        = "shop.example.com-InstanceStateChange"
  description = "boatyard.io/owner=ee957f737238712e"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail-type" = ["EC2 Instance State-change Notification"]
    "source"      = ["aws.ec2"]
  })

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "shop.example.com-InstanceStateChange"
    "boatyard.io/cluster/shop.example.com"   = "shop.example.com-InstanceStateChange"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_rule" "shop-example-com-SpotInterruption" {
  name        = "shop.example.com-SpotInterruption"
  description = "boatyard.io/owner=ee957f737238712e"
  state       = "ENABLED"

  event_pattern = jsonencode({
    "detail-type" = ["EC2 Spot Instance Interruption Warning"]
    "source"      = ["aws.ec2"]
  })

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "shop.example.com-SpotInterruption"
    "boatyard.io/cluster/shop.example.com"   = "shop.example.com-SpotInterruption"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_cloudwatch_event_target" "shop-example-com-ASGLifecycle-Target" {
  rule      = aws_cloudwatch_event_rule.shop-example-com-ASGLifecycle.name
  target_id = "1"
  arn       = aws_sqs_queue.shop-example-com-nth.arn
}

resource "aws_cloudwatch_event_target" "shop-example-com-InstanceScheduledChange-Target" {
  rule      = aws_cloudwatch_event_rule.shop-example-com-InstanceScheduledChange.name
  target_id = "1"
  arn       = aws_sqs_queue.shop-example-com-nth.arn
}

resource "aws_cloudwatch_event_target" "shop-example-com-InstanceStateChange-Target" {
  rule      = aws_cloudwatch_event_rule.shop-example-com-InstanceStateChange.name
  target_id = "1"
  arn       = aws_sqs_queue.shop-example-com-nth.arn
}

resource "aws_cloudwatch_event_target" "shop-example-com-SpotInterruption-Target" {
  rule      = aws_cloudwatch_event_rule.shop-example-com-SpotInterruption.name
  target_id = "1"
  arn       = aws_sqs_queue.shop-example-com-nth.arn
}

resource "aws_ebs_volume" "a-etcd-events-shop-example-com" {
  availability_zone = "us-east-1a"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "a.etcd-events.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "a.etcd-events.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ebs_volume" "a-etcd-main-shop-example-com" {
  availability_zone = "us-east-1a"
  size              = 20
  type              = "gp3"
  iops              = 3000
  throughput        = 125
  encrypted         = true

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "a.etcd-main.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "a.etcd-main.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_ec2_tag" "subnet-0123456789abcdef0-kubernetes-io--cluster--shop-example-com" {
  resource_id = "subnet-0123456789abcdef0"
  key         = "kubernetes.io/cluster/shop.example.com"
  value       = "shared"
}

resource "aws_ec2_tag" "subnet-0123456789abcdef0-kubernetes-io--role--elb" {
  resource_id = "subnet-0123456789abcdef0"
  key         = "kubernetes.io/role/elb"
  value       = "1"
}

resource "aws_ec2_tag" "subnet-0123456789abcdef0-kubernetes-io--role--internal-elb" {
  resource_id = "subnet-0123456789abcdef0"
  key         = "kubernetes.io/role/internal-elb"
  value       = "1"
}

resource "aws_iam_instance_profile" "masters-shop-example-com" {
  name = "masters.shop.example.com"
  role = aws_iam_role.masters-shop-example-com.name

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "masters.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "masters.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_iam_instance_profile" "nodes-shop-example-com" {
  name = "nodes.shop.example.com"
  role = aws_iam_role.nodes-shop-example-com.name

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "nodes.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "nodes.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_iam_role" "masters-shop-example-com" {
  name        = "masters.shop.example.com"
  description = "boatyard.io/owner=ee957f737238712e"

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
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "masters.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "masters.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_iam_role" "nodes-shop-example-com" {
  name        = "nodes.shop.example.com"
  description = "boatyard.io/owner=ee957f737238712e"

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
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "nodes.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "nodes.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_iam_role_policy" "masters-shop-example-com" {
  name = "masters.shop.example.com"
  role = aws_iam_role.masters-shop-example-com.name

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
            "aws:ResourceTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
            "aws:ResourceTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["ec2:CreateSecurityGroup"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:snapshot/*"]
      },
      {
        Action = ["ec2:CreateSnapshot"]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:volume/*"]
      },
      {
        Action = ["ec2:CreateTags"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
          }
        }
        Effect   = "Allow"
        Resource = ["arn:aws:ec2:us-east-1:*:volume/*"]
      },
      {
        Action = ["ec2:CreateVolume"]
        Condition = {
          StringEquals = {
            "aws:ResourceTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
            "aws:ResourceTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
        Action = ["elasticloadbalancing:AddTags"]
        Condition = {
          StringEquals = {
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
            "aws:RequestTag/kubernetes.io/cluster/shop.example.com" = ["owned"]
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
              "arn:aws:s3:::example-clusters/shop.example.com/boatyard/*",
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
        Resource = ["arn:aws:s3:::example-clusters/shop.example.com/boatyard/control-plane/snapshots/*"]
      },
      {
        Action = ["s3:GetObject"]
        Effect = "Allow"
        Resource = [
          "arn:aws:s3:::example-clusters/shop.example.com/boatyard/control-plane/*",
          "arn:aws:s3:::example-clusters/shop.example.com/boatyard/nodes/*",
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
          "arn:aws:s3:::example-clusters/shop.example.com/boatyard/control-plane/snapshots/*",
          "arn:aws:s3:::example-clusters/shop.example.com/boatyard/nodes/join.json",
        ]
      },
      {
        Action   = ["sqs:DeleteMessage", "sqs:ReceiveMessage"]
        Effect   = "Allow"
        Resource = ["arn:aws:sqs:us-east-1:${data.aws_caller_identity.current.account_id}:shop-example-com-nth"]
      },
    ]
    Version = "2012-10-17"
  })
}

resource "aws_iam_role_policy" "nodes-shop-example-com" {
  name = "nodes.shop.example.com"
  role = aws_iam_role.nodes-shop-example-com.name

  policy = jsonencode({
    Statement = [
      {
        Action   = ["ec2:DescribeInstances", "ec2:DescribeRegions"]
        Effect   = "Allow"
        Resource = ["*"]
      },
      {
        Action = ["kms:Decrypt"]
        Condition = {
          StringLike = {
            "kms:EncryptionContext:aws:s3:arn" = [
              "arn:aws:s3:::example-clusters",
              "arn:aws:s3:::example-clusters/shop.example.com/boatyard/*",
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
        Resource = ["arn:aws:s3:::example-clusters/shop.example.com/boatyard/nodes/*"]
      },
    ]
    Version = "2012-10-17"
  })
}

resource "aws_launch_template" "control-plane-masters-shop-example-com" {
  name          = "control-plane.masters.shop.example.com"
  description   = "${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id} on ${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name} from 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-amd64-server-*"
  image_id      = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id
  instance_type = "t3.medium"
  user_data     = filebase64("${path.module}/data/aws_launch_template_control-plane.masters.shop.example.com_user_data")

  tags = {
    "KubernetesCluster"                                                                                     = "shop.example.com"
    "Name"                                                                                                  = "control-plane.masters.shop.example.com"
    "aws-node-termination-handler/managed"                                                                  = ""
    "boatyard.io/cluster/shop.example.com"                                                                  = "control-plane.masters.shop.example.com"
    "boatyard.io/owner"                                                                                     = "ee957f737238712e"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
    "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
    "k8s.io/role/control-plane"                                                                             = "1"
    "k8s.io/role/master"                                                                                    = "1"
    "kops.k8s.io/instancegroup"                                                                             = "control-plane"
    "kubernetes.io/cluster/shop.example.com"                                                                = "owned"
  }

  depends_on = [
    aws_s3_object.control-plane--boot--b0df4c3249681b08-config-json,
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
    associate_public_ip_address = true
    delete_on_termination       = true

    security_groups = [
      aws_security_group.masters-shop-example-com.id,
      "sg-0123456789abcdef0",
    ]
  }

  iam_instance_profile {
    name = aws_iam_instance_profile.masters-shop-example-com.name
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
      "KubernetesCluster"                                                                                     = "shop.example.com"
      "Name"                                                                                                  = "control-plane.masters.shop.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/shop.example.com"                                                                = "owned"
    }
  }

  tag_specifications {
    resource_type = "volume"

    tags = {
      "KubernetesCluster"                                                                                     = "shop.example.com"
      "Name"                                                                                                  = "control-plane.masters.shop.example.com"
      "aws-node-termination-handler/managed"                                                                  = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/control-plane"                   = ""
      "k8s.io/cluster-autoscaler/node-template/label/node.kubernetes.io/exclude-from-external-load-balancers" = ""
      "k8s.io/role/control-plane"                                                                             = "1"
      "k8s.io/role/master"                                                                                    = "1"
      "kops.k8s.io/instancegroup"                                                                             = "control-plane"
      "kubernetes.io/cluster/shop.example.com"                                                                = "owned"
    }
  }
}

resource "aws_launch_template" "nodes-shop-example-com" {
  name          = "nodes.shop.example.com"
  description   = "${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id} on ${data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name} from 099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-amd64-server-*"
  image_id      = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.id
  instance_type = "t3.large"
  user_data     = filebase64("${path.module}/data/aws_launch_template_nodes.shop.example.com_user_data")

  tags = {
    "KubernetesCluster"                                                          = "shop.example.com"
    "Name"                                                                       = "nodes.shop.example.com"
    "aws-node-termination-handler/managed"                                       = ""
    "boatyard.io/cluster/shop.example.com"                                       = "nodes.shop.example.com"
    "boatyard.io/owner"                                                          = "ee957f737238712e"
    "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
    "k8s.io/role/node"                                                           = "1"
    "kops.k8s.io/instancegroup"                                                  = "nodes"
    "kubernetes.io/cluster/shop.example.com"                                     = "owned"
  }

  depends_on = [
    aws_s3_object.nodes--boot--122b8f68a2d6e4aa-config-json,
    aws_s3_object.nodes--boot--e06bcaa32d1e6a87-program-pyz,
  ]

  block_device_mappings {
    device_name = data.aws_ami.ubuntu-resolute-26-04-amd64-server-_-fbfb70b8.root_device_name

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
    associate_public_ip_address = true
    delete_on_termination       = true

    security_groups = [
      aws_security_group.nodes-shop-example-com.id,
      "sg-0123456789abcdef0",
    ]
  }

  iam_instance_profile {
    name = aws_iam_instance_profile.nodes-shop-example-com.name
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
      "KubernetesCluster"                                                          = "shop.example.com"
      "Name"                                                                       = "nodes.shop.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/shop.example.com"                                     = "owned"
    }
  }

  tag_specifications {
    resource_type = "volume"

    tags = {
      "KubernetesCluster"                                                          = "shop.example.com"
      "Name"                                                                       = "nodes.shop.example.com"
      "aws-node-termination-handler/managed"                                       = ""
      "k8s.io/cluster-autoscaler/node-template/label/node-role.kubernetes.io/node" = ""
      "k8s.io/role/node"                                                           = "1"
      "kops.k8s.io/instancegroup"                                                  = "nodes"
      "kubernetes.io/cluster/shop.example.com"                                     = "owned"
    }
  }
}

resource "aws_lb" "api-shop-example-com" {
  name                             = "api-shop-example-com-6n6a0c"
  load_balancer_type               = "network"
  internal                         = false
  enable_cross_zone_load_balancing = true

  security_groups = [
    aws_security_group.api-elb-shop-example-com.id,
    "sg-0123456789abcdef0",
  ]

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "api.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "api.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }

  subnet_mapping {
    subnet_id = "subnet-0123456789abcdef0"
  }

  subnet_mapping {
    subnet_id = aws_subnet.us-east-1b-shop-example-com.id
  }
}

resource "aws_lb_listener" "api-shop-example-com-443" {
  load_balancer_arn = aws_lb.api-shop-example-com.id
  port              = 443
  protocol          = "TCP"

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.tcp-shop-example-com-6drohs.id
  }
}

resource "aws_lb_target_group" "tcp-shop-example-com-6drohs" {
  name                   = "tcp-shop-example-com-6drohs"
  vpc_id                 = "vpc-0123456789abcdef0"
  port                   = 443
  protocol               = "TCP"
  deregistration_delay   = 30
  connection_termination = true
  preserve_client_ip     = false

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "tcp-shop-example-com-6drohs"
    "boatyard.io/cluster/shop.example.com"   = "tcp-shop-example-com-6drohs"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }

  health_check {
    protocol            = "TCP"
    port                = "traffic-port"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

resource "aws_network_interface" "control-plane-masters-shop-example-com" {
  subnet_id = "subnet-0123456789abcdef0"

  security_groups = [
    aws_security_group.masters-shop-example-com.id,
    "sg-0123456789abcdef0",
  ]

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "control-plane.masters.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "control-plane.masters.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "k8s.io/role/control-plane"              = "1"
    "k8s.io/role/master"                     = "1"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_route" "route-0-0-0-0--0" {
  route_table_id         = aws_route_table.shop-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = data.aws_internet_gateway.vpc-0123456789abcdef0.id
}

resource "aws_route" "route-__--0" {
  route_table_id              = aws_route_table.shop-example-com.id
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = data.aws_internet_gateway.vpc-0123456789abcdef0.id
}

resource "aws_route_table" "shop-example-com" {
  vpc_id = "vpc-0123456789abcdef0"

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
    "kubernetes.io/kops/role"                = "public"
  }
}

resource "aws_route_table_association" "us-east-1b-shop-example-com" {
  subnet_id      = aws_subnet.us-east-1b-shop-example-com.id
  route_table_id = aws_route_table.shop-example-com.id
}

resource "aws_s3_object" "control-plane--addons-json" {
  bucket = "example-clusters"
  key    = "shop.example.com/boatyard/control-plane/addons.json"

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
    "          \"--cluster-name=shop.example.com\",",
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
    "          \"k8sTagClusterId\": \"shop.example.com\",",
    "          \"nodeSelector\": {",
    "            \"node-role.kubernetes.io/control-plane\": \"\"",
    "          },",
    "          \"region\": \"us-east-1\",",
    "          \"replicaCount\": 1,",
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
    "        \"queueURL\": \"https://sqs.us-east-1.amazonaws.com/${data.aws_caller_identity.current.account_id}/shop-example-com-nth\",",
    "        \"replicas\": 1,",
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

resource "aws_s3_object" "control-plane--boot--b0df4c3249681b08-config-json" {
  bucket = "example-clusters"
  key    = "shop.example.com/boatyard/control-plane/boot/b0df4c3249681b08-config.json"
  source = "${path.module}/data/control-plane_boot_b0df4c3249681b08-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "control-plane--groups-json" {
  bucket  = "example-clusters"
  key     = "shop.example.com/boatyard/control-plane/groups.json"
  content = file("${path.module}/data/control-plane_groups.json")
}

resource "aws_s3_object" "control-plane--members-json" {
  bucket = "example-clusters"
  key    = "shop.example.com/boatyard/control-plane/members.json"

  content = join("\n", [
    "{",
    "  \"control-plane\": {",
    "    \"address\": \"${aws_network_interface.control-plane-masters-shop-example-com.private_ip}\",",
    "    \"cidr\": \"10.40.0.0/20\",",
    "    \"interface\": \"${aws_network_interface.control-plane-masters-shop-example-com.id}\",",
    "    \"volumes\": {",
    "      \"events\": \"${aws_ebs_volume.a-etcd-events-shop-example-com.id}\",",
    "      \"main\": \"${aws_ebs_volume.a-etcd-main-shop-example-com.id}\"",
    "    }",
    "  },",
    "  \"dns\": null",
    "}",
    "",
  ])
}

resource "aws_s3_object" "control-plane--version-json" {
  bucket  = "example-clusters"
  key     = "shop.example.com/boatyard/control-plane/version.json"
  content = "{\"kubernetesVersion\": \"1.34.3\"}\n"
}

resource "aws_s3_object" "nodes--boot--122b8f68a2d6e4aa-config-json" {
  bucket = "example-clusters"
  key    = "shop.example.com/boatyard/nodes/boot/122b8f68a2d6e4aa-config.json"
  source = "${path.module}/data/nodes_boot_122b8f68a2d6e4aa-config.json"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "nodes--boot--e06bcaa32d1e6a87-program-pyz" {
  bucket = "example-clusters"
  key    = "shop.example.com/boatyard/nodes/boot/e06bcaa32d1e6a87-program.pyz"
  source = "${path.module}/data/nodes_boot_e06bcaa32d1e6a87-program.pyz"

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_object" "nodes--endpoint-json" {
  bucket = "example-clusters"
  key    = "shop.example.com/boatyard/nodes/endpoint.json"

  content = join("\n", [
    "{",
    "  \"addresses\": [",
    "    \"${aws_network_interface.control-plane-masters-shop-example-com.private_ip}\"",
    "  ],",
    "  \"host\": \"api.internal.shop.example.com\",",
    "  \"names\": [",
    "    \"api.internal.shop.example.com\",",
    "    \"api.shop.example.com\",",
    "    \"${aws_lb.api-shop-example-com.dns_name}\"",
    "  ],",
    "  \"public\": \"${aws_lb.api-shop-example-com.dns_name}\"",
    "}",
    "",
  ])
}

resource "aws_security_group" "api-elb-shop-example-com" {
  name        = "api-elb.shop.example.com"
  description = "Security group for api ELB"
  vpc_id      = "vpc-0123456789abcdef0"

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "api-elb.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "api-elb.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_security_group" "masters-shop-example-com" {
  name        = "masters.shop.example.com"
  description = "Security group for masters"
  vpc_id      = "vpc-0123456789abcdef0"

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "masters.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "masters.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_security_group" "nodes-shop-example-com" {
  name        = "nodes.shop.example.com"
  description = "Security group for nodes"
  vpc_id      = "vpc-0123456789abcdef0"

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "nodes.shop.example.com"
    "boatyard.io/cluster/shop.example.com"   = "nodes.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }
}

resource "aws_security_group_rule" "from-203-0-113-0--24-ingress-tcp-22to22-masters-shop-example-com" {
  security_group_id = aws_security_group.masters-shop-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_blocks       = ["203.0.113.0/24"]
}

resource "aws_security_group_rule" "from-203-0-113-0--24-ingress-tcp-22to22-nodes-shop-example-com" {
  security_group_id = aws_security_group.nodes-shop-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_blocks       = ["203.0.113.0/24"]
}

resource "aws_security_group_rule" "from-203-0-113-0--24-ingress-tcp-443to443-api-elb-shop-example-com" {
  security_group_id = aws_security_group.api-elb-shop-example-com.id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_blocks       = ["203.0.113.0/24"]
}

resource "aws_security_group_rule" "from-api-elb-shop-example-com-egress-all-0to0-0-0-0-0--0" {
  security_group_id = aws_security_group.api-elb-shop-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "from-api-elb-shop-example-com-egress-all-0to0-__--0" {
  security_group_id = aws_security_group.api-elb-shop-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_security_group_rule" "from-masters-shop-example-com-egress-all-0to0-0-0-0-0--0" {
  security_group_id = aws_security_group.masters-shop-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "from-masters-shop-example-com-egress-all-0to0-__--0" {
  security_group_id = aws_security_group.masters-shop-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_security_group_rule" "from-masters-shop-example-com-ingress-all-0to0-masters-shop-example-com" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.masters-shop-example-com.id
}

resource "aws_security_group_rule" "from-masters-shop-example-com-ingress-all-0to0-nodes-shop-example-com" {
  security_group_id        = aws_security_group.nodes-shop-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.masters-shop-example-com.id
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-egress-all-0to0-0-0-0-0--0" {
  security_group_id = aws_security_group.nodes-shop-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-egress-all-0to0-__--0" {
  security_group_id = aws_security_group.nodes-shop-example-com.id
  type              = "egress"
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
  ipv6_cidr_blocks  = ["::/0"]
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-ingress-all-0to0-nodes-shop-example-com" {
  security_group_id        = aws_security_group.nodes-shop-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-ingress-tcp-1to2378-masters-shop-example-com" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 1
  to_port                  = 2378
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-ingress-tcp-2382to2580-masters-shop-example-com" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 2382
  to_port                  = 2580
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-ingress-tcp-2583to4001-masters-shop-example-com" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 2583
  to_port                  = 4001
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-ingress-tcp-4003to65535-masters-shop-example-com" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 4003
  to_port                  = 65535
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_security_group_rule" "from-nodes-shop-example-com-ingress-udp-1to65535-masters-shop-example-com" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "udp"
  from_port                = 1
  to_port                  = 65535
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_security_group_rule" "https-elb-to-master" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
  source_security_group_id = aws_security_group.api-elb-shop-example-com.id
}

resource "aws_security_group_rule" "icmp-pmtu-api-elb-203-0-113-0--24" {
  security_group_id = aws_security_group.api-elb-shop-example-com.id
  type              = "ingress"
  protocol          = "icmp"
  from_port         = 3
  to_port           = 4
  cidr_blocks       = ["203.0.113.0/24"]
}

resource "aws_security_group_rule" "icmp-pmtu-cp-to-elb" {
  security_group_id        = aws_security_group.api-elb-shop-example-com.id
  type                     = "ingress"
  protocol                 = "icmp"
  from_port                = 3
  to_port                  = 4
  source_security_group_id = aws_security_group.masters-shop-example-com.id
}

resource "aws_security_group_rule" "icmp-pmtu-elb-to-cp" {
  security_group_id        = aws_security_group.masters-shop-example-com.id
  type                     = "ingress"
  protocol                 = "icmp"
  from_port                = 3
  to_port                  = 4
  source_security_group_id = aws_security_group.api-elb-shop-example-com.id
}

resource "aws_security_group_rule" "node-to-elb" {
  security_group_id        = aws_security_group.api-elb-shop-example-com.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.nodes-shop-example-com.id
}

resource "aws_sqs_queue" "shop-example-com-nth" {
  name                      = "shop-example-com-nth"
  message_retention_seconds = 300

  policy = jsonencode({
    Statement = [
      {
        Action = ["sqs:SendMessage"]
        Condition = {
          ArnLike = {
            "aws:SourceArn" = ["arn:aws:events:us-east-1:${data.aws_caller_identity.current.account_id}:rule/shop.example.com-*"]
          }
        }
        Effect = "Allow"
        Principal = {
          Service = ["events.amazonaws.com"]
        }
        Resource = ["arn:aws:sqs:us-east-1:${data.aws_caller_identity.current.account_id}:shop-example-com-nth"]
      },
    ]
    Version = "2012-10-17"
  })

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "shop-example-com-nth"
    "boatyard.io/cluster/shop.example.com"   = "shop-example-com-nth"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
  }

  lifecycle {
    ignore_changes = [max_message_size]
  }
}

resource "aws_subnet" "us-east-1b-shop-example-com" {
  vpc_id            = "vpc-0123456789abcdef0"
  availability_zone = "us-east-1b"
  cidr_block        = "10.40.16.0/20"

  tags = {
    "KubernetesCluster"                      = "shop.example.com"
    "Name"                                   = "us-east-1b.shop.example.com"
    "SubnetType"                             = "Public"
    "boatyard.io/cluster/shop.example.com"   = "us-east-1b.shop.example.com"
    "boatyard.io/owner"                      = "ee957f737238712e"
    "kubernetes.io/cluster/shop.example.com" = "owned"
    "kubernetes.io/role/elb"                 = "1"
    "kubernetes.io/role/internal-elb"        = "1"
  }
}
