FROM python:3.12-slim AS build
RUN python -m venv /opt/crowdward
COPY . /source
RUN /opt/crowdward/bin/pip install --no-cache-dir "/source[cluster]"

FROM python:3.12-slim
COPY --from=build /opt/crowdward /opt/crowdward
RUN useradd --uid 10001 --create-home crowdward && install -d -o crowdward -m 700 /data /login \
    && install -d -o crowdward /broker
# The compiled kernels are kept in the volume too, so that only the first start waits for them.
ENV PATH=/opt/crowdward/bin:$PATH \
    CROWDWARD_HOST=0.0.0.0 \
    CROWDWARD_PORT=8000 \
    CROWDWARD_DATA=/data \
    NUMBA_CACHE_DIR=/data/kernels
USER 10001
WORKDIR /home/crowdward
VOLUME /data
EXPOSE 8000 1883 8883
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import httpx, os; s = 's' * bool(os.getenv('CROWDWARD_TLS_CERT')); httpx.get(f\"http{s}://127.0.0.1:{os.environ['CROWDWARD_PORT']}/healthz\", trust_env=False, verify=False).raise_for_status()"]
ENTRYPOINT ["crowdward"]
CMD ["serve", "/venue/venue.yaml"]
