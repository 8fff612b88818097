#!/bin/sh
# Run this in the sandbox: boatyard sandbox run -- sh examples/demo.sh
set -eu

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$(dirname "$0")/aws-public.yaml" "$work/cluster.yaml"
cd "$work"

step() {
    title=$1
    shift
    printf '\n### %s\n$ %s\n' "$title" "$*" >&2
    "$@"
}

step "Preview" boatyard update cluster -f cluster.yaml
step "Apply" boatyard update cluster -f cluster.yaml --yes >/dev/null
step "A second plan is empty" boatyard update cluster -f cluster.yaml --detailed-exitcode
sed 's/maxSize: 2/maxSize: 5/' cluster.yaml >bigger.yaml
step "Change one field" boatyard update cluster -f bigger.yaml
step "Write Terraform" boatyard update cluster -f bigger.yaml --target terraform --out terraform
grep -A 6 '^resource "aws_vpc"' terraform/kubernetes.tf
