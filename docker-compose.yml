# Temporal on PostgreSQL, for a teamrun that runs on this machine. See docs/machines.md.
name: teamrun

x-password: &password ${POSTGRES_PASSWORD:?Put a password of your own in .env, as POSTGRES_PASSWORD}

services:
  postgres:
    image: postgres:16.10
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # Over TCP, because the server that creates the database answers on the socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60

  schema:
    image: temporalio/admin-tools:1.30.1
    entrypoint: [/bin/sh, /deploy/schema.sh]
    environment:
      SQL_PASSWORD: *password
    volumes:
      - ./deploy:/deploy:ro
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      NUM_HISTORY_SHARDS: "128" # fixed at the first start
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal.yaml
    volumes:
      - ./deploy:/deploy:ro
    networks: [default, database]
    ports:
      - 127.0.0.1:${TEMPORAL_PORT:-7233}:7233
    depends_on:
      schema: {condition: service_completed_successfully}

  namespace:
    image: temporalio/admin-tools:1.30.1
    entrypoint: [/bin/sh, /deploy/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./deploy:/deploy:ro
    depends_on: [temporal]

  ui:
    image: temporalio/ui:2.34.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true" # it has no login
    ports:
      - 127.0.0.1:${TEMPORAL_UI_PORT:-8233}:8080
    depends_on:
      namespace: {condition: service_completed_successfully}

  # One more machine, with no agent CLI in it. It publishes no port: other machines reach it through Temporal.
  teamrun:
    profiles: [teamrun]
    build:
      context: .
      dockerfile: deploy/Dockerfile
    hostname: container
    init: true
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - teamrun:/home/teamrun
    depends_on:
      namespace: {condition: service_completed_successfully}

networks:
  database:
    internal: true

volumes:
  postgres:
  teamrun:
