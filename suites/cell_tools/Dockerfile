# The example as a QCrBox application, for `backend: container`.
ARG BASE=qcrbox/base-application:latest
FROM $BASE
COPY --chown=1000 config_cell_tools.yaml cell_tools.awk $QCRBOX_HOME/
