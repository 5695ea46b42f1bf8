# Builds a wheel for each system, and runs the example suite with it there. It publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    defaults:
      run: {shell: bash}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: {python-version: "3.12"}
      - run: pip install --requirement .ci/wheel-requirements.txt
      - run: .ci/wheel "$TARGET" wheels --release
      - run: pip install --no-index wheels/*.whl
      - run: qcrbox-suite run suites/rock_salt.yaml --html report.html
      # Local applications need a POSIX system.
      - run: qcrbox-suite run suites
        if: runner.os != 'Windows'
      - run: pip install libroadrunner && qcrbox-suite run cases --worker 'python roadrunner_worker.py' --cases 1-2
        if: matrix.runner != 'ubuntu-24.04-arm'
        working-directory: examples/sbml
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.target }}
          path: wheels/*.whl
