name: proofhive
description: Proves the sorrys that a branch adds, repairs the proofs that it breaks, or verifies it.
inputs:
  command:
    description: prove, repair or verify.
    default: prove
  path:
    description: The folder of the Lake project.
    default: .
  changed-since:
    description: A git reference. If it is empty, prove and repair take the whole project.
    default: ${{ github.event.pull_request.base.sha }}
  time-limit:
    description: Seconds for the whole command.
    default: "600"
  fail-on-holes:
    description: Whether the step fails when a hole or a broken proof is left.
    default: "false"
outputs:
  patch:
    description: A file with the proofs as a patch for the project's folder, if any was found.
    value: ${{ steps.run.outputs.patch }}
runs:
  using: composite
  steps:
    - name: Install proofhive
      shell: bash
      run: |
        [ -x "$RUNNER_TEMP/proofhive/bin/proofhive" ] && exit
        python3 -m venv "$RUNNER_TEMP/proofhive"
        "$RUNNER_TEMP/proofhive/bin/pip" install --quiet \
          --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
    - name: Set up the sandbox that verify needs
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
      run: |
        [ "$COMMAND" = verify ] && [ "$RUNNER_OS" = Linux ] || exit 0
        works() { bwrap --unshare-all --ro-bind / / true 2>/dev/null; }
        if ! command -v bwrap >/dev/null; then
          sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap || true
        fi
        # Ubuntu 24.04 lets no ordinary program make a user namespace. If the sandbox still does
        # not work after this, the next step says why.
        works || sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true
    - name: Run proofhive
      id: run
      shell: bash
      working-directory: ${{ inputs.path }}
      # Inputs reach the script as variables, so that they are never read as code.
      env:
        COMMAND: ${{ inputs.command }}
        CHANGED_SINCE: ${{ inputs.changed-since }}
        TIME_LIMIT: ${{ inputs.time-limit }}
        FAIL_ON_HOLES: ${{ inputs.fail-on-holes }}
      run: |
        # GitHub's merge commit may stand on a newer base than the one that its event names.
        if [[ $CHANGED_SINCE =~ ^[0-9a-f]{40}$ ]] &&
          [[ $GITHUB_REF == refs/pull/*/merge && $GITHUB_SHA == $(git rev-parse HEAD) ]]; then
          CHANGED_SINCE='HEAD^1'
        fi
        flags=(--format github "--time-limit=$TIME_LIMIT")
        [ -z "$CHANGED_SINCE" ] || flags+=("--changed-since=$CHANGED_SINCE")
        job=
        case $COMMAND in
          prove | repair)
            job=$(mktemp -d "$RUNNER_TEMP/$COMMAND.XXXXXX")
            # A pull request could name a provider in a file of its own.
            flags+=(--provider none --out "$job")
            [ "$FAIL_ON_HOLES" = true ] || flags+=(--exit-zero)
            ;;
          verify) ;;
          *) echo "::error::The input 'command' must be prove, repair or verify." && exit 2 ;;
        esac
        status=0
        "$RUNNER_TEMP/proofhive/bin/proofhive" "$COMMAND" . "${flags[@]}" || status=$?
        [ -z "$job" ] || [ ! -s "$job/patch.diff" ] || echo "patch=$job/patch.diff" >>"$GITHUB_OUTPUT"
        exit "$status"
