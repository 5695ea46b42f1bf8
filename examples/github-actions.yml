# Builds an application's image, and tests it from there. Copy it to .github/workflows/.
# It expects `backend: container` and `image: my-application` in qcrbox-suite.yaml.
name: test suites
on:
  pull_request:
  # Pull requests start from the results that the main branch has saved.
  push:
    branches: [main]
permissions:
  contents: read
env:
  # Whatever pip can install: a wheel's URL, or git+URL of a qcrbox-suite checkout.
  QCRBOX_SUITE: ${{ vars.QCRBOX_SUITE }}

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: pipx install "$QCRBOX_SUITE"
      # Mistakes in the suites show before the image is built.
      - run: qcrbox-suite compile --format github

      # Results belong to an image's layers, so they are reused only if its layers are.
      - uses: docker/setup-buildx-action@v4
      - uses: docker/build-push-action@v7
        with:
          context: .
          tags: my-application
          load: true
          cache-from: type=gha
          cache-to: type=gha,mode=max

      - uses: actions/cache/restore@v6
        id: results
        with:
          path: build/cache
          key: results-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: results-
      - run: qcrbox-suite execute --html report.html --report-json report.json
      # Also after a failure, so that the next push reruns only what it touches.
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() && steps.results.outcome == 'success' }}
        with:
          path: build/cache
          key: ${{ steps.results.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: report.*
