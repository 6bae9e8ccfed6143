FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/visearch && /opt/visearch/bin/pip install --no-cache-dir --constraint requirements.txt '.[3d]'

FROM python:3.11-slim-bookworm
COPY --from=build /opt/visearch /opt/visearch
# Exiv2's wheel needs libexpat, which the slim image lacks.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 visearch && install -d -o visearch -g visearch -m 700 /data /cache
USER visearch
ENV PATH=/opt/visearch/bin:$PATH \
    VISEARCH_HOME=/data \
    VISEARCH_MODEL_CACHE=/cache/model \
    NUMBA_CACHE_DIR=/cache/kernels \
    XDG_CACHE_HOME=/cache
VOLUME ["/data", "/cache"]
EXPOSE 8000
ENTRYPOINT ["visearch"]
CMD ["serve", "--host", "0.0.0.0"]
