name: nightly

on:
  schedule:
  - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each miss the other's line of history.
concurrency: nightly

jobs:
  # No job needs these three, so the matrix runs whatever they find.
  addresses:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - run: make check-addresses

  features:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: actions/cache@v6
      with:
        path: ~/.cache/kuberepro
        key: features-${{ hashFiles('clusters/profiles/*') }}
    - run: make features
    - run: make features BACKEND=kind
    - run: make parity
    - run: make mutants MUTANTS=2

  operators:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: actions/cache@v6
      with:
        path: ~/.cache/kuberepro
        key: operators-${{ hashFiles('clusters/profiles/corpus.yaml') }}
    # Ubuntu forbids the user namespaces in which operators run as pods. The other jobs cover a machine like that.
    - run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
    - run: make operators

  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: actions/cache/restore@v6
      with:
        path: out/nightly/state
        key: history-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: history-
    - id: plan
      run: |
        matrix=$(make -s nightly-plan BACKENDS="embedded kind" SHARDS=6)
        echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
    - uses: actions/upload-artifact@v7
      with: {name: plan, path: out/nightly, overwrite: true}

  shard:
    needs: plan
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: actions/download-artifact@v8
      with: {name: plan, path: out/nightly}
    # A key is saved once, so each shard has its own.
    - uses: actions/cache@v6
      with:
        path: ~/.cache/kuberepro
        key: artifacts-${{ matrix.name }}-${{ hashFiles('out/nightly/plan/*.args', 'clusters/profiles/*') }}
        restore-keys: |
          artifacts-${{ matrix.name }}-
          artifacts-${{ matrix.backend }}-
    - run: make nightly-shard
      env:
        BACKEND: ${{ matrix.backend }}
        SHARD: ${{ matrix.shard }}
    # Only what has been redacted leaves the runner.
    - uses: actions/upload-artifact@v7
      with:
        name: shard-${{ matrix.name }}
        path: out/nightly/shards
        overwrite: true
    - uses: actions/upload-artifact@v7
      with:
        name: bundles-${{ matrix.name }}
        path: out/nightly/bundles
        if-no-files-found: ignore
        overwrite: true

  merge:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    outputs:
      page: ${{ steps.page.outcome }}
      attempt: ${{ github.run_attempt }}
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: actions/download-artifact@v8
      with: {name: plan, path: out/nightly}
    - uses: actions/download-artifact@v8
      with: {pattern: shard-*, path: out/nightly/shards, merge-multiple: true}
    - run: make nightly-merge
    - if: ${{ !cancelled() }}
      run: hack/summary out/nightly/site/changes.md out/nightly/site/matrix.md >>"$GITHUB_STEP_SUMMARY"
    - if: ${{ !cancelled() }}
      uses: actions/cache/save@v6
      with:
        path: out/nightly/state
        key: history-${{ github.run_id }}-${{ github.run_attempt }}
    - id: page
      if: ${{ !cancelled() }}
      uses: actions/upload-pages-artifact@v5
      with:
        # This action cannot overwrite, and Pages refuses a run in which two artifacts have its name.
        name: page-${{ github.run_attempt }}
        path: out/nightly/site

  publish:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.page == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
    - id: deploy
      uses: actions/deploy-pages@v5
      with:
        artifact_name: page-${{ needs.merge.outputs.attempt }}
