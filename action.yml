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
    description: Seconds for the whole of prove or repair.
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
        flags=(--format github)
        [ -z "$CHANGED_SINCE" ] || flags+=("--changed-since=$CHANGED_SINCE")
        job=$(mktemp -d "$RUNNER_TEMP/job.XXXXXX")
        case $COMMAND in
          prove | repair)
            # A pull request could name a provider in a file of its own.
            flags+=(--provider none "--time-limit=$TIME_LIMIT" --out "$job")
            [ "$FAIL_ON_HOLES" = true ] || flags+=(--exit-zero)
            ;;
          verify) ;;
          *) echo "::error::The input 'command' must be prove, repair or verify." && exit 2 ;;
        esac
        status=0
        "$RUNNER_TEMP/proofhive/bin/proofhive" "$COMMAND" . "${flags[@]}" || status=$?
        [ ! -s "$job/patch.diff" ] || echo "patch=$job/patch.diff" >>"$GITHUB_OUTPUT"
        exit "$status"
