# The nightly matrix, for any repository to call. docs/ci.md has the calling file.
name: matrix

on:
  workflow_call:
    inputs:
      scenarios:
        description: Folders of scenarios, or built-in names, separated by spaces. The default is the built-in ones.
        type: string
        default: ""
      args:
        description: Other flags that select cells, such as --build my-operator=. --with kubernetes=1.33,1.34
        type: string
        default: ""
      backends:
        description: The backends to run on, separated by spaces
        type: string
        default: auto
      shards:
        description: The number of runners for each backend
        type: number
        default: 2
      sources:
        description: Where programs come from, as in KUBEREPRO_SOURCES
        type: string
        default: upstream,gomod
      user-namespaces:
        description: With allow, programs on the runners may make user namespaces, so that operators can run as pods
        type: string
        default: leave
      pages:
        description: Publish the page on GitHub Pages. The caller must grant pages and id-token.
        type: boolean
        default: false
      name:
        description: The start of the names of the artifacts and of the branch with the history. Each call in a repository needs its own.
        type: string
        default: kuberepro

env:
  KUBEREPRO_SOURCES: ${{ inputs.sources }}
  HISTORY_BRANCH: ${{ inputs.name }}-history

# Each job keeps its files in $RUNNER_TEMP/night, so that the caller's checkout stays clean for --build.
jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: {contents: read}
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      key: ${{ steps.plan.outputs.key }}
    steps:
    - uses: actions/checkout@v7
    # This is kuberepro, at the commit of this file. actionlint knows no job.workflow_*, and does not check what fromJSON gives.
    - uses: actions/checkout@v7
      with:
        repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
        ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
        path: .kuberepro-source
        persist-credentials: false
    - name: Install kuberepro, for every job
      run: |
        mv .kuberepro-source "$RUNNER_TEMP/source"
        "$RUNNER_TEMP/source/hack/install-from-ref" "${REF##*@}" "$RUNNER_TEMP/night/tools"
        cp "$RUNNER_TEMP"/source/hack/{nightly,summary} "$RUNNER_TEMP/night/tools"
      env:
        REF: ${{ fromJSON(toJSON(job)).workflow_ref }}
    - id: plan
      run: |
        "$NIGHT/tools/nightly" restore
        read -rd '' -a selection <<<"$SELECTION" || true
        matrix=$("$NIGHT/tools/nightly" plan "$SHARDS" "$BACKENDS" "${selection[@]}")
        echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
        echo "key=$(cat "$NIGHT"/plan/*.plan | sha256sum | cut -c 1-16)" >>"$GITHUB_OUTPUT"
      env:
        NIGHT: ${{ runner.temp }}/night
        SELECTION: ${{ inputs.scenarios }} ${{ inputs.args }}
        SHARDS: ${{ inputs.shards }}
        BACKENDS: ${{ inputs.backends }}
        GITHUB_TOKEN: ${{ github.token }}
    - uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-plan
        path: ${{ runner.temp }}/night
        retention-days: 7
        overwrite: true

  shard:
    needs: plan
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 150
    permissions: {contents: read}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
    - uses: actions/checkout@v7
      with: {persist-credentials: false}
    - if: ${{ inputs.user-namespaces == 'allow' }}
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
    - uses: actions/download-artifact@v8
      with:
        name: ${{ inputs.name }}-plan
        path: ${{ runner.temp }}/night
    # A key is saved once, so each shard has its own.
    - uses: actions/cache@v6
      with:
        path: ~/.cache/kuberepro/fetched
        key: ${{ inputs.name }}-programs-${{ matrix.name }}-${{ needs.plan.outputs.key }}
        restore-keys: |
          ${{ inputs.name }}-programs-${{ matrix.name }}-
          ${{ inputs.name }}-programs-${{ matrix.backend }}-
    - run: chmod +x "$NIGHT"/tools/* && "$NIGHT/tools/nightly" shard "$BACKEND" "$SHARD"
      env:
        NIGHT: ${{ runner.temp }}/night
        BACKEND: ${{ matrix.backend }}
        SHARD: ${{ matrix.shard }}
    # Only what has been redacted leaves the runner.
    - uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-shard-${{ matrix.name }}
        path: ${{ runner.temp }}/night/shards
        overwrite: true
    - uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-bundles-${{ matrix.name }}
        path: ${{ runner.temp }}/night/bundles
        if-no-files-found: ignore
        overwrite: true

  merge:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: {contents: write}
    # Two merges at once would each miss the other's line of history.
    concurrency: ${{ inputs.name }}-history
    outputs:
      page: ${{ steps.page.outcome }}
      attempt: ${{ github.run_attempt }}
    steps:
    - uses: actions/checkout@v7
    - uses: actions/download-artifact@v8
      with:
        name: ${{ inputs.name }}-plan
        path: ${{ runner.temp }}/night
    - uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ runner.temp }}/night/shards
        merge-multiple: true
    - id: restore
      run: chmod +x "$NIGHT"/tools/* && "$NIGHT/tools/nightly" restore
      env:
        NIGHT: ${{ runner.temp }}/night
    - run: '"$NIGHT/tools/nightly" merge'
      env:
        NIGHT: ${{ runner.temp }}/night
    - if: ${{ !cancelled() }}
      run: '"$NIGHT/tools/summary" "$NIGHT/site/changes.md" "$NIGHT/site/matrix.md" >>"$GITHUB_STEP_SUMMARY"'
      env:
        NIGHT: ${{ runner.temp }}/night
    # A run of another branch is compared with the history, and stays out of it.
    - if: ${{ !cancelled() && steps.restore.outcome == 'success' && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) }}
      run: '"$NIGHT/tools/nightly" save'
      env:
        NIGHT: ${{ runner.temp }}/night
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}-site
        path: ${{ runner.temp }}/night/site
        overwrite: true
    - id: page
      if: ${{ !cancelled() && inputs.pages }}
      uses: actions/upload-pages-artifact@v5
      with:
        # This action cannot overwrite, and Pages refuses a run in which two artifacts have its name.
        name: page-${{ github.run_attempt }}
        path: ${{ runner.temp }}/night/site

  # It has the caller's permissions. Naming them here would refuse every caller that wants no page and grants none.
  publish:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.page == 'success' }}
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
    - id: deploy
      uses: actions/deploy-pages@v5
      with:
        artifact_name: page-${{ needs.merge.outputs.attempt }}
