# The three services, the commands, and the writer of the gateway's configuration.
FROM python:3.13.15-slim-trixie AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/arcdock \
    && /opt/arcdock/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM base
COPY --from=build /opt/arcdock /opt/arcdock
ENV PATH=/opt/arcdock/bin:$PATH ARCDOCK_WORK_DIR=/var/lib/arcdock
# The base image has no bytecode for the standard library, and a read-only container cannot add it.
# A platform that assigns its own user id, as OpenShift does, puts that user in group 0.
RUN python -m compileall -q -x 'site-packages|idlelib' /usr/local/lib/python3.13 \
    && useradd --uid 65532 --user-group --home-dir /var/lib/arcdock arcdock \
    && install --directory --owner 65532 --group 0 --mode 775 /var/lib/arcdock
USER 65532
WORKDIR /var/lib/arcdock
ENTRYPOINT ["arcdock"]
CMD ["--help"]
