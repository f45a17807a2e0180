name: kuberepro
description: Run kuberepro scenarios, on official releases or on a build of your own
inputs:
  scenarios:
    description: Folders of scenarios, or built-in names, separated by spaces. The default is the built-in ones.
    default: ""
  command:
    description: run, which compares with the known behaviour, or conform, which expects every cell to be healthy
    default: run
  args:
    description: Other flags, such as --build my-operator=. --with kubernetes=1.33
    default: ""
  build:
    description: A name for a build of your own, as AXIS=VERSION. The scenarios then run on it.
    default: ""
  build-args:
    description: The files of that build, such as --binary bin/manager --chart deploy/helm
    default: ""
  user-namespaces:
    description: >-
      With allow, the action lets programs on this runner make user namespaces, which Ubuntu forbids, so that operators can run as pods.
      Otherwise only an operator whose definition has a process runs on the embedded backend.
    default: leave
  artifact-name:
    description: The name under which the redacted reports and bundles are uploaded. The default differs in each use.
    default: ""
outputs:
  exit-code:
    description: 0 if all went as expected, 1 for an unexpected verdict, 2 for wrong input, and 3 if a cell could not tell
    value: ${{ steps.gate.outputs.exit-code }}
  reports:
    description: The folder with the redacted results.json, junit.xml, matrix.md and index.html, and the bundles
    value: ${{ steps.gate.outputs.reports }}
  artifact-name:
    description: The name under which that folder was uploaded
    value: ${{ steps.gate.outputs.artifact-name }}
  binary:
    description: The path of kuberepro, for later steps
    value: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}/kuberepro
runs:
  using: composite
  steps:
  - if: ${{ inputs.user-namespaces == 'allow' }}
    shell: bash
    run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
  # hashFiles cannot see the action's own files, which lie outside the workspace.
  - id: keys
    shell: bash
    run: '"$GITHUB_ACTION_PATH/hack/cache-keys" >>"$GITHUB_OUTPUT"'
    env:
      SELECTION: ${{ inputs.command }} ${{ inputs.scenarios }} ${{ inputs.args }}

  # Each cache is saved by a step of its own, since actions/cache saves nothing when the gate fails.
  - id: binary
    uses: actions/cache/restore@v6
    with:
      path: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}
      key: ${{ steps.keys.outputs.binary }}
  - if: ${{ steps.binary.outputs.cache-hit != 'true' }}
    shell: bash
    run: '"$GITHUB_ACTION_PATH/hack/install-from-ref" "$REF" "$DIR"'
    env:
      REF: ${{ github.action_ref }}
      DIR: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}
  - if: ${{ steps.binary.outputs.cache-hit != 'true' }}
    uses: actions/cache/save@v6
    with:
      path: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}
      key: ${{ steps.keys.outputs.binary }}

  - id: programs
    uses: actions/cache/restore@v6
    with:
      path: ~/.cache/kuberepro/fetched
      key: ${{ steps.keys.outputs.selection }}
      restore-keys: ${{ steps.keys.outputs.selection }}
  - id: gate
    shell: bash
    run: '"$GITHUB_ACTION_PATH/hack/gate" "$(mktemp -d "$RUNNER_TEMP/kuberepro-XXXXXXXX")"'
    env:
      KUBEREPRO: ${{ runner.temp }}/${{ steps.keys.outputs.binary }}/kuberepro
      ARTIFACT_NAME: ${{ inputs.artifact-name }}
      GITHUB_TOKEN: ${{ github.token }}
      SCENARIOS: ${{ inputs.scenarios }}
      COMMAND: ${{ inputs.command }}
      ARGS: ${{ inputs.args }}
      BUILD: ${{ inputs.build }}
      BUILD_ARGS: ${{ inputs.build-args }}
  - id: after
    if: ${{ !cancelled() }}
    shell: bash
    run: '"$GITHUB_ACTION_PATH/hack/cache-keys" >>"$GITHUB_OUTPUT"'
    env:
      SELECTION: ${{ inputs.command }} ${{ inputs.scenarios }} ${{ inputs.args }}
  - if: ${{ !cancelled() && steps.after.outputs.programs != '' && steps.after.outputs.programs != steps.programs.outputs.cache-matched-key }}
    uses: actions/cache/save@v6
    with:
      path: ~/.cache/kuberepro/fetched
      key: ${{ steps.after.outputs.programs }}

  - if: ${{ !cancelled() && steps.gate.outputs.reports != '' }}
    uses: actions/upload-artifact@v7
    with:
      name: ${{ steps.gate.outputs.artifact-name }}
      path: ${{ steps.gate.outputs.reports }}
