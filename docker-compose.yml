# Postgres, Redis, the API and a worker. It reads its secrets, and any other setting, from .env: see docs/operating/deployment.md.
name: a2a-hub

x-hub: &hub
  build: .
  env_file:
    - path: .env
      required: false
  environment:
    HOST: 0.0.0.0
    PORT: 4100
    HUB_WORKER_PORT: 4100
    HUB_PUBLIC_URL: ${HUB_PUBLIC_URL:-http://127.0.0.1:4100}
    DATABASE_URL: postgres://hub@postgres/hub
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, to the output of openssl rand -hex 32}
    REDIS_URL: redis://redis
    HUB_FILES_URL: ${HUB_FILES_URL:-file:///files}
    HUB_OPERATOR_KEY: ${HUB_OPERATOR_KEY:?Set it in .env, to the output of openssl rand -hex 32}
    HUB_SECRET: ${HUB_SECRET:?Set it in .env, to the output of openssl rand -hex 32}
  volumes: ['files:/files', 'models:/models']
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:4100/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 60s
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  restart: unless-stopped
  # Requests get 10 seconds to finish, and calls to agents 20.
  stop_grace_period: 40s

services:
  api:
    <<: *hub
    command: [serve, --role, api]
    ports: ['127.0.0.1:4100:4100']

  worker:
    <<: *hub
    command: [serve, --role, worker]

  postgres:
    image: postgres:17
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=256MB
      - --max_wal_size=2GB
      - --random_page_cost=1.1
      # A refused statement holds users' content.
      - --log_min_error_statement=panic
    environment:
      POSTGRES_USER: hub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, to the output of openssl rand -hex 32}
    volumes: ['postgres:/var/lib/postgresql/data']
    shm_size: 256mb
    healthcheck:
      # Over TCP, which is closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hub]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  # It saves nothing: the hub refills its queues from Postgres.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, '', --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes:
  files:
  models:
  postgres:
