# From the root of a checkout: docker build -f deploy/Dockerfile -t netensemble .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/netensemble
RUN /opt/netensemble/bin/pip install --no-cache-dir "/source[s3]"

FROM python:3.11-slim
COPY --from=build /opt/netensemble /opt/netensemble
RUN useradd --uid 10001 --create-home netensemble && install -d -o netensemble /work
# The caches are under /tmp, so that any user and a read-only root will do.
ENV PATH=/opt/netensemble/bin:$PATH XDG_CACHE_HOME=/tmp/cache MPLCONFIGDIR=/tmp/matplotlib
USER 10001
WORKDIR /work
CMD ["netensemble", "--help"]
