sbml:
  worker: [python3, roadrunner_worker.py]
  unsupported_tags: [CSymbolDelay, FastReaction, fbc]
  fingerprint:
    command: [python3, -c, "from importlib.metadata import version; print(version('libroadrunner'))"]
