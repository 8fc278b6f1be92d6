# Copy this to .github/workflows/, and put the repository that you take proofhive from in place of
# OWNER/proofhive. It is safe for pull requests from forks: it runs their Lean code, so it gets no
# secret, and a token that can only read. Never change its trigger to `pull_request_target`.
name: proofhive
on:
  pull_request:
  # A pull request can read only its own caches and those of the main branch, which this fills.
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  proofs:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Lean, and Mathlib's cache if the project uses it
        uses: leanprover/lean-action@v1
        with:
          auto-config: "false"
          # It would save a project that is not built, under the key of the project's real build.
          use-github-cache: "false"
      - uses: actions/cache@v4
        with:
          path: |
            .lake/build
            ~/.cache/proofhive/workers
          key: proofs-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-${{ github.sha }}
          restore-keys: proofs-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}-
      - name: Build what builds
        run: lake build || true
      - name: Repair the proofs that it broke
        id: repair
        uses: OWNER/proofhive@main
        with:
          command: repair
          changed-since: ${{ github.event.pull_request.base.sha || 'HEAD^' }}
      - name: Prove the sorrys that it added
        id: prove
        if: ${{ !cancelled() }}
        uses: OWNER/proofhive@main
        with:
          changed-since: ${{ github.event.pull_request.base.sha || 'HEAD^' }}
      - name: Keep the patches
        if: ${{ !cancelled() && (steps.repair.outputs.patch || steps.prove.outputs.patch) }}
        uses: actions/upload-artifact@v4
        with:
          name: proofs
          path: |
            ${{ steps.repair.outputs.patch }}
            ${{ steps.prove.outputs.patch }}

  # On a machine of its own, where none of the branch's code runs outside the sandbox.
  meaning:
    if: ${{ github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the base's Lean and dependencies
        uses: leanprover/lean-action@v1
        with:
          auto-config: "false"
          use-github-cache: "false"
      - run: lake build || true
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
          clean: false
      - name: List what it changed in meaning
        uses: OWNER/proofhive@main
        with:
          command: verify
          time-limit: "3000"
