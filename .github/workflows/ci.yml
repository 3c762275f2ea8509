name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # A test opens a run that the first release makes.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      # The real scans and reference values cannot be published with the project. A repository that
      # has them sets this secret to the address of a .tar.gz of that folder's contents.
      - name: Fetch the test data
        env:
          ARCHIVE: ${{ secrets.HODFC_TEST_DATA_URL }}
        run: |
          if [ -n "$ARCHIVE" ]; then
            mkdir ../shared
            curl --fail --silent --show-error --location "$ARCHIVE" | tar -xz -C ../shared
          fi
      - name: Check and test
        run: |
          if [ ! -d ../shared ]; then
            echo "::warning::No test data, so the tests on real scans are skipped."
            unset CI
          fi
          .ci/run

  # These have no real scans, so the tests that need them are skipped.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: |
          python -m venv .venv
          source .venv/*/activate
          python -m pip install --no-deps --requirement requirements.lock --editable .
          unset CI
          pytest -n auto --dist loadgroup
