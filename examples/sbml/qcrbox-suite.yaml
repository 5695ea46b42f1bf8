sbml:
  worker: [python3, roadrunner_worker.py]
  unsupported_tags: [CSymbolDelay, FastReaction, fbc]
