name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    name: Every test, with Docker
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu's Chromium is a snap, so the runner's Chrome stands in. The keyring is for Debian's base image.
      - run: |
          sudo ln -sf "$(command -v google-chrome)" /usr/local/bin/chromium
          sudo apt-get update -qq
          sudo apt-get install -y -qq debian-archive-keyring
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run

  commands:
    name: Every command, on ${{ matrix.system }} with Python ${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -c constraints.txt .
      - run: python .ci/tour.py
