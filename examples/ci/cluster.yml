# For .github/workflows/cluster.yml. docs/guides/review-a-change.md says what to set up first.
# For Google Cloud, change the store and the steps that fetch credentials.
name: cluster

on:
  pull_request:
    branches: [main]
    paths: [cluster.yaml]
  push:
    branches: [main]
    paths: [cluster.yaml]
  schedule:
    - cron: "17 3 * * *"

env:
  SPEC: cluster.yaml
  # Pin a commit: a plan that one version saved may not hold for another.
  BOATYARD_GIT_URL: https://git.example.com/boatyard.git@COMMIT
  BOATYARD_STATE_STORE: s3://example-clusters
  AWS_REGION: us-east-1

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # A fork's pull request gets no credentials, so it is compared offline.
  diff:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 2, persist-credentials: false}
      - run: pipx install "git+$BOATYARD_GIT_URL"
      - name: Compare
        # HEAD is the merge of the pull request into main, and HEAD^ is main.
        run: |
          if git cat-file -e "HEAD^:$SPEC" 2>/dev/null; then git show "HEAD^:$SPEC"; fi |
            boatyard diff - "$SPEC" -o markdown >> "$GITHUB_STEP_SUMMARY"

  plan:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    concurrency:
      group: plan-${{ github.event.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: pipx install "git+$BOATYARD_GIT_URL"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.READ_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
      - name: Plan
        run: |
          boatyard update cluster -f "$SPEC" --save-plan "$RUNNER_TEMP/cluster.plan" \
            -o markdown > "$RUNNER_TEMP/comment.md"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/cluster.plan
          overwrite: true
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    concurrency: apply
    permissions:
      actions: read
      contents: read
      id-token: write
      pull-requests: read
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: pipx install "git+$BOATYARD_GIT_URL"
      - name: Fetch the reviewed plan
        env:
          GH_TOKEN: ${{ github.token }}
        # A fork's run can upload any file, so only this repository's own runs count.
        run: |
          api="repos/$GITHUB_REPOSITORY"
          head=$(gh api "$api/commits/$GITHUB_SHA/pulls" --jq 'map(select(.merged_at))[0].head.sha // "none"')
          run=$(gh api "$api/actions/workflows/cluster.yml/runs?event=pull_request&status=success&head_sha=$head" \
            --jq '.workflow_runs | map(select(.head_repository.id == .repository.id))[0].id // empty')
          if [ -z "$run" ]; then
            echo "::error::This commit has no saved plan. Merge it from a branch of this repository."
            exit 1
          fi
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.WRITE_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
      - name: Apply
        # -f and --state take the place of the paths in the plan, which are another checkout's.
        run: |
          boatyard update cluster --plan "$RUNNER_TEMP/cluster.plan" -f "$SPEC" \
            --state "$BOATYARD_STATE_STORE" --yes --lock-timeout 10m -o markdown >> "$GITHUB_STEP_SUMMARY"

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: pipx install "git+$BOATYARD_GIT_URL"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.READ_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
      - name: Check for drift
        run: boatyard update cluster -f "$SPEC" --detailed-exitcode -o markdown >> "$GITHUB_STEP_SUMMARY"
