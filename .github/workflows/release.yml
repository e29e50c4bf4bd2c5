name: Release

# Builds the tarball with the prebuilds of every platform. Publishing it is a separate, manual step.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  prebuild:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run prebuild:release
      - uses: actions/upload-artifact@v4
        with:
          name: prebuilds-${{ matrix.os }}
          path: dist/native/*/prebuilds
          if-no-files-found: error

  pack:
    needs: prebuild
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuilds-*
          path: dist/native
          merge-multiple: true
      - run: npm ci
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: mpi4node-*.tgz
          if-no-files-found: error
