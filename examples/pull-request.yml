# Copy this to .github/workflows/, and put the repository that you take proofhive from in place of
# OWNER/proofhive. It is safe for pull requests from forks: it runs their Lean code, so it gets no
# secret, and a token that can only read. Never change its trigger to `pull_request_target`.
name: proofhive
on: pull_request
permissions:
  contents: read
jobs:
  proofs:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Lean, and Mathlib's cache if the project uses it
        uses: leanprover/lean-action@v1
        with:
          auto-config: "false"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/proofhive/workers
          key: proofhive-${{ runner.os }}-${{ hashFiles('lean-toolchain', 'lake-manifest.json') }}
      - name: Repair the proofs that it broke
        id: repair
        uses: OWNER/proofhive@main
        with:
          command: repair
      - name: Prove the sorrys that it added
        id: prove
        if: ${{ !cancelled() }}
        uses: OWNER/proofhive@main
      - name: Keep the patches
        if: ${{ !cancelled() && (steps.repair.outputs.patch || steps.prove.outputs.patch) }}
        uses: actions/upload-artifact@v4
        with:
          name: proofs
          path: |
            ${{ steps.repair.outputs.patch }}
            ${{ steps.prove.outputs.patch }}
      - name: List what it changed in meaning
        if: ${{ !cancelled() }}
        uses: OWNER/proofhive@main
        with:
          command: verify
