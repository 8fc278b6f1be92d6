# Runs the Lean tests on releases that the usual test run does not have, and proves with Mathlib.
name: Lean releases

on:
  push:
    branches: [main]
  pull_request:
    paths: ["lean_pool/**", "tests/lean_pool/**", "tests/mathlib/**", ".github/workflows/lean.yml"]
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  ELAN_INIT: https://elan.lean-lang.org/elan-init.sh

jobs:
  release:
    name: Lean ${{ matrix.release }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    continue-on-error: ${{ matrix.release == 'nightly' }}
    strategy:
      fail-fast: false
      matrix:
        release:
          [v4.9.0, v4.15.0, v4.21.0, v4.24.0, v4.27.0, v4.28.0, v4.30.0, v4.32.0, v4.33.1, v4.34.0,
           stable, nightly]
    env:
      ELAN_TOOLCHAIN: leanprover/lean4:${{ matrix.release }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install elan and the release
        run: |
          curl -sSfL "$ELAN_INIT" | sh -s -- -y --default-toolchain none
          echo "$HOME/.elan/bin" >> "$GITHUB_PATH"
          "$HOME/.elan/bin/elan" toolchain install "$ELAN_TOOLCHAIN"
      - name: Show the back end and its checks
        run: scripts/proofhive doctor
      - name: Test both back ends
        run: scripts/test tests/lean_pool/backend tests/lean_pool/checker/test_checker.py
      - name: Prove the demo
        run: |
          scripts/proofhive prove examples/Demo.lean --write --timeout 120
          lean -DwarningAsError=true examples/Demo.lean

  mathlib:
    name: Mathlib, ${{ matrix.backend }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        backend: [auto, portable]
    env:
      PROOFHIVE_BACKEND: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install elan
        run: |
          curl -sSfL "$ELAN_INIT" | sh -s -- -y --default-toolchain none
          echo "$HOME/.elan/bin" >> "$GITHUB_PATH"
      - name: Make a project that depends on Mathlib
        working-directory: ${{ runner.temp }}
        run: |
          lake +leanprover-community/mathlib4:lean-toolchain new demo math
          cp "$GITHUB_WORKSPACE/tests/mathlib/Holes.lean" demo/Demo/Basic.lean
          cd demo
          lake exe cache get
      - name: Close its holes, and build it
        run: |
          scripts/proofhive prove "$RUNNER_TEMP/demo/Demo/Basic.lean" --write --timeout 120
          cd "$RUNNER_TEMP/demo"
          lake build
      - name: Try each of the search's rules for Mathlib
        run: MATHLIB_PROJECT="$RUNNER_TEMP/demo" scripts/test tests/mathlib/check_rules.py

  # proofhive uses parts of Ray that are not public, so its bound is raised only after this passes.
  newest-ray:
    name: The newest Ray
    if: ${{ github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: scripts/environment requirements-dev.txt
      - run: .venv/bin/python -m pip install --upgrade "ray[default]"
      - run: .venv/bin/python -m pytest tests/actors/runtime tests/proofhive/cli/test_processes.py tests/proofhive/cli/test_cluster.py
