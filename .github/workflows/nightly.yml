name: nightly

on:
  schedule:
  - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# The runners have conda, which would otherwise come before the projects' own downloads.
env:
  KUBEREPRO_SOURCES: upstream,gomod

jobs:
  # The matrix runs whatever these three find.
  addresses:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - run: make check-addresses
      env:
        GITHUB_TOKEN: ${{ github.token }}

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
    - run: make test-race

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

  matrix:
    uses: ./.github/workflows/matrix.yml
    permissions: {contents: write, pages: write, id-token: write}
    with:
      args: --profile nightly --pairwise
      backends: embedded kind
      shards: 6
      pages: true
