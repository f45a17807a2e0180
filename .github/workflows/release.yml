name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v7
      with: {fetch-depth: 0}
    - uses: actions/setup-go@v7
      with: {go-version-file: go.mod, cache: false}
    - run: make dist
    - run: |
        case $GITHUB_REF_NAME in *-*) pre=true ;; *) pre=false ;; esac
        gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --prerelease="$pre" --notes "CHANGELOG.md says what has changed, and how to upgrade."
      env:
        GH_TOKEN: ${{ github.token }}
