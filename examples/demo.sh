#!/bin/sh
# Run this in the sandbox: boatyard sandbox run -- sh examples/demo.sh
set -eu

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

step() {
    title=$1
    shift
    printf '\n### %s\n$ %s\n' "$title" "$*" >&2
    "$@"
}

step "Write a spec" boatyard create cluster dev.example.com --zones us-east-1a \
    --admin-access 203.0.113.0/24 --node-count 2 --dry-run -o yaml >cluster.yaml
step "Preview" boatyard update cluster -f cluster.yaml
step "Apply" boatyard update cluster -f cluster.yaml --yes >/dev/null
step "A second plan is empty" boatyard update cluster -f cluster.yaml --detailed-exitcode
sed 's/maxSize: 2/maxSize: 5/' cluster.yaml >bigger.yaml
step "Change one field" boatyard update cluster -f bigger.yaml
step "Write Terraform" boatyard update cluster -f bigger.yaml --target terraform --out terraform
grep -A 6 '^resource "aws_vpc"' terraform/kubernetes.tf
