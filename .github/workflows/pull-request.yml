name: pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

# The runners have conda, which would otherwise come before the projects' own downloads.
env:
  KUBEREPRO_SOURCES: upstream,gomod

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v7
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: actions/cache@v6
      with:
        path: ~/.cache/kuberepro
        key: test-${{ hashFiles('clusters/profiles/packages.yaml') }}
    - run: make lint test test-kind
      env:
        # The runner's AppArmor rules leave Chromium no sandbox. It opens only a page that the test wrote.
        KUBEREPRO_TEST_NO_SANDBOX: "1"

  matrix:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v7
    # The source differs in every run, so the action has no binary for it, and Go's own cache helps.
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod}
    - uses: ./
      with:
        args: --profile packages
