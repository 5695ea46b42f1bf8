# Compile once, execute in shards, and merge. Copy it to .github/workflows/.
name: test suites
on: [pull_request]
permissions:
  contents: read
env:
  # Whatever pip can install: a wheel's URL, or git+URL of a qcrbox-suite checkout.
  QCRBOX_SUITE: ${{ vars.QCRBOX_SUITE }}

jobs:
  compile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$QCRBOX_SUITE"
      - run: qcrbox-suite compile --format github -o plan.bin
      - uses: actions/upload-artifact@v4
        with: {name: plan, path: plan.bin}

  execute:
    needs: compile
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      # For qcrbox-suite.yaml and local applications. The plan itself needs no checkout.
      - uses: actions/checkout@v4
      - run: pipx install "$QCRBOX_SUITE"
      - uses: actions/download-artifact@v4
        with: {name: plan}
      - uses: actions/cache@v4
        with:
          path: build/cache
          key: results-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: results-${{ matrix.shard }}-
      # Start the QCrBox stack here, unless every application runs locally.
      - run: qcrbox-suite execute plan.bin --shard "$SHARD/4" --report-json "shard-$SHARD.json"
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json

  merge:
    needs: execute
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: pipx install "$QCRBOX_SUITE"
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, merge-multiple: true}
      - run: qcrbox-suite merge shard-*.json --junit junit.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: |
            report.html
            junit.xml
