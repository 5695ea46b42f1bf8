- id: qcrbox-suite-validate
  name: validate QCrBox test suites
  description: Finds the mistakes in test suites without running them.
  entry: qcrbox-suite validate
  language: rust
  # A changed spec or input can break a suite that has not changed, so all are validated.
  pass_filenames: false
  always_run: true
