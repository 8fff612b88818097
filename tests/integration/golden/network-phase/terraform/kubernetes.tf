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
  cluster_name                      = "dev.example.com"
  node_subnet_ids                   = [aws_subnet.us-east-1a-dev-example-com.id]
  region                            = "us-east-1"
  route_table_private-us-east-1a_id = aws_route_table.private-us-east-1a-dev-example-com.id
  route_table_public_id             = aws_route_table.dev-example-com.id
  subnet_us-east-1a_id              = aws_subnet.us-east-1a-dev-example-com.id
  subnet_utility-us-east-1a_id      = aws_subnet.utility-us-east-1a-dev-example-com.id
  vpc_cidr_block                    = aws_vpc.dev-example-com.cidr_block
  vpc_id                            = aws_vpc.dev-example-com.id
  vpc_ipv6_cidr_block               = aws_vpc.dev-example-com.ipv6_cidr_block
  vpc_ipv6_cidr_length              = try(tonumber(element(split("/", aws_vpc.dev-example-com.ipv6_cidr_block), 1)), null)
}

output "cluster_name" {
  value = local.cluster_name
}

output "node_subnet_ids" {
  value = local.node_subnet_ids
}

output "region" {
  value = local.region
}

output "route_table_private-us-east-1a_id" {
  value = local.route_table_private-us-east-1a_id
}

output "route_table_public_id" {
  value = local.route_table_public_id
}

output "subnet_us-east-1a_id" {
  value = local.subnet_us-east-1a_id
}

output "subnet_utility-us-east-1a_id" {
  value = local.subnet_utility-us-east-1a_id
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

resource "aws_eip" "us-east-1a-dev-example-com" {
  domain = "vpc"

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "us-east-1a.dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "us-east-1a.dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
  }
}

resource "aws_internet_gateway" "dev-example-com" {
  vpc_id = aws_vpc.dev-example-com.id

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
  }
}

resource "aws_nat_gateway" "us-east-1a-dev-example-com" {
  subnet_id     = aws_subnet.utility-us-east-1a-dev-example-com.id
  allocation_id = aws_eip.us-east-1a-dev-example-com.id
  depends_on    = [aws_internet_gateway.dev-example-com]

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "us-east-1a.dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "us-east-1a.dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
  }
}

resource "aws_route" "route-0-0-0-0--0" {
  route_table_id         = aws_route_table.dev-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.dev-example-com.id
}

resource "aws_route" "route-__--0" {
  route_table_id              = aws_route_table.dev-example-com.id
  destination_ipv6_cidr_block = "::/0"
  gateway_id                  = aws_internet_gateway.dev-example-com.id
}

resource "aws_route" "route-private-us-east-1a-0-0-0-0--0" {
  route_table_id         = aws_route_table.private-us-east-1a-dev-example-com.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.us-east-1a-dev-example-com.id
}

resource "aws_route_table" "dev-example-com" {
  vpc_id = aws_vpc.dev-example-com.id

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
    "kubernetes.io/kops/role"               = "public"
  }
}

resource "aws_route_table" "private-us-east-1a-dev-example-com" {
  vpc_id = aws_vpc.dev-example-com.id

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "private-us-east-1a.dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "private-us-east-1a.dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
    "kubernetes.io/kops/role"               = "private-us-east-1a"
  }
}

resource "aws_route_table_association" "private-us-east-1a-dev-example-com" {
  subnet_id      = aws_subnet.us-east-1a-dev-example-com.id
  route_table_id = aws_route_table.private-us-east-1a-dev-example-com.id
}

resource "aws_route_table_association" "utility-us-east-1a-dev-example-com" {
  subnet_id      = aws_subnet.utility-us-east-1a-dev-example-com.id
  route_table_id = aws_route_table.dev-example-com.id
}

resource "aws_subnet" "us-east-1a-dev-example-com" {
  vpc_id            = aws_vpc.dev-example-com.id
  availability_zone = "us-east-1a"
  cidr_block        = "10.10.16.0/20"

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "us-east-1a.dev.example.com"
    "SubnetType"                            = "Private"
    "boatyard.io/cluster/dev.example.com"   = "us-east-1a.dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
    "kubernetes.io/role/internal-elb"       = "1"
  }
}

resource "aws_subnet" "utility-us-east-1a-dev-example-com" {
  vpc_id            = aws_vpc.dev-example-com.id
  availability_zone = "us-east-1a"
  cidr_block        = "10.10.0.0/22"

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "utility-us-east-1a.dev.example.com"
    "SubnetType"                            = "Utility"
    "boatyard.io/cluster/dev.example.com"   = "utility-us-east-1a.dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
    "kubernetes.io/role/elb"                = "1"
  }
}

resource "aws_vpc" "dev-example-com" {
  cidr_block                       = "10.10.0.0/16"
  assign_generated_ipv6_cidr_block = true
  enable_dns_support               = true
  enable_dns_hostnames             = true

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options" "dev-example-com" {
  domain_name         = "ec2.internal"
  domain_name_servers = ["AmazonProvidedDNS"]

  tags = {
    "KubernetesCluster"                     = "dev.example.com"
    "Name"                                  = "dev.example.com"
    "boatyard.io/cluster/dev.example.com"   = "dev.example.com"
    "boatyard.io/owner"                     = "4bd36e8a6808314b"
    "kubernetes.io/cluster/dev.example.com" = "owned"
  }
}

resource "aws_vpc_dhcp_options_association" "dev-example-com" {
  vpc_id          = aws_vpc.dev-example-com.id
  dhcp_options_id = aws_vpc_dhcp_options.dev-example-com.id
}
