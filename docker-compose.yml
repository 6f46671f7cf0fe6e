# A shared server. docs/server.md lists the values to put in a file named .env.
name: steadycell

x-steadycell: &steadycell
  build: .
  restart: unless-stopped
  environment:
    STEADYCELL_PUBLIC_URL: ${STEADYCELL_PUBLIC_URL:?Set it to the address that users will type}
    STEADYCELL_DATABASE_URL: postgresql://steadycell@postgres:5432/steadycell
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it to the output of openssl rand -hex 24}
    STEADYCELL_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it to the output of openssl rand -hex 24}@redis:6379/0
    STEADYCELL_DATA_DIR: /data
    STEADYCELL_REFERENCE_DIR: /data/references
    STEADYCELL_WORKER_MEMORY: ${WORKER_GB:-4}GiB
    STEADYCELL_QUOTA: ${STEADYCELL_QUOTA:-}
    STEADYCELL_MAX_UPLOAD: ${STEADYCELL_MAX_UPLOAD:-}
    STEADYCELL_MAX_RUNNING_JOBS: ${STEADYCELL_MAX_RUNNING_JOBS:-}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *steadycell
    command: [steadycell, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      # Only this machine's reverse proxy, which adds TLS, can reach it.
      - ${WEB_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/api/v1/health", timeout=5)
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *steadycell
    command: [steadycell, worker]
    stop_grace_period: 30s
    deploy:
      replicas: ${WORKERS:-2}
      resources:
        limits:
          memory: ${WORKER_GB:-4}g
    healthcheck:
      test: [CMD, steadycell, worker-health]
      interval: 60s
      timeout: 20s
      start_period: 60s

  postgres:
    image: postgres:17.2-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: steadycell
      POSTGRES_DB: steadycell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to the output of openssl rand -hex 24}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, steadycell]
      interval: 5s
      start_period: 30s

  # It carries only wake-up calls, so it stores nothing.
  redis:
    image: redis:7.4.2-bookworm
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  database:
