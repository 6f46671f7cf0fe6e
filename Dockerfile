FROM python:3.11.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/steadycell \
    STEADYCELL_DATA_DIR=/data \
    STEADYCELL_REFERENCE_DIR=/data/references

RUN useradd --uid 10001 --create-home steadycell \
    && install -d -o steadycell -g steadycell -m 700 /data /var/cache/steadycell

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY backend /source/backend
COPY worker /source/worker
COPY frontend /source/frontend
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source

USER 10001
WORKDIR /home/steadycell
RUN steadycell warm

EXPOSE 8000
CMD ["steadycell", "web", "--host", "0.0.0.0"]
