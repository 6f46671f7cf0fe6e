# A shared server. docs/server.md lists the values to put in a file named .env.
name: steadycell

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  # Docker's default log grows until the disk is full.
  logging:
    driver: local

x-steadycell: &steadycell
  <<: *service
  build: .
  env_file: .env
  environment:
    STEADYCELL_PUBLIC_URL: ${STEADYCELL_PUBLIC_URL:?Set it to the address that users will type}
    STEADYCELL_DATABASE_URL: postgresql://steadycell@postgres:5432/steadycell
    PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?Set it to the output of openssl rand -hex 24}
    STEADYCELL_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it to the output of openssl rand -hex 24}@redis:6379/0
    STEADYCELL_DATA_DIR: /data
    STEADYCELL_REFERENCE_DIR: /data/references
    STEADYCELL_WORKER_MEMORY: ${WORKER_GB:-4}GiB
    # Both volumes are usually on one disk, and PostgreSQL's log alone may take 1 GB.
    STEADYCELL_MIN_FREE_DISK: ${STEADYCELL_MIN_FREE_DISK:-2GB}
  volumes:
    - data:/data
  depends_on: &stores
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  cap_drop: [ALL]
  # A core dump would put users' data outside the volume.
  ulimits:
    core: 0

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
        - >-
          import http.client as h; c = h.HTTPConnection("127.0.0.1:8000", timeout=5);
          c.request("GET", "/api/v1/health"); exit(c.getresponse().status != 200)
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *steadycell
    command: [steadycell, worker]
    # The web process migrates the database before it answers.
    depends_on:
      <<: *stores
      web:
        condition: service_healthy
    stop_grace_period: 30s
    # On a busy machine, requests come before computing.
    cpu_shares: 256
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
    <<: *service
    image: postgres:17.2-bookworm
    environment:
      POSTGRES_USER: steadycell
      POSTGRES_DB: steadycell
      POSTGRES_PASSWORD: *postgres-password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, steadycell]
      interval: 5s
      start_period: 30s

  # It carries only wake-up calls, so it stores nothing.
  redis:
    <<: *service
    image: redis:7.4.2-bookworm
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  database:
