name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-latest
    # Debian has Chromium as an ordinary package.
    container: node:20-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      # The checkout belongs to another user than the container's.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm run package -- --dir
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: 'false'
      # The .deb installs an AppArmor profile for Chromium's sandbox. An unpacked build has none.
      - if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          xvfb-run --auto-servernum npm run test:desktop
      - if: runner.os != 'Linux'
        run: npm run test:desktop
