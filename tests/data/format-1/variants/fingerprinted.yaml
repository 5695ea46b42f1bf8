applications: {demo: {fingerprint: {value: v, files: [registry.json], command: [echo, image]}}}
