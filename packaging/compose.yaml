# Two nodes on one PostgreSQL, at http://127.0.0.1:8181 and http://127.0.0.1:8182.
# This file has not been run by a container engine. docs/install.md has the steps.
name: tarn

x-node: &node
  build:
    context: ..
    dockerfile: packaging/Dockerfile
  # Engines on the host share the warehouse with the nodes, so all need one user and one path.
  user: ${LAKE_USER:?set it to your UID:GID}
  volumes:
    - type: bind
      source: ${LAKE_DIR:?set it to an absolute path}/warehouse
      target: ${LAKE_DIR}/warehouse
  environment:
    TARN_STORE: postgres://tarn@postgres/tarn?sslmode=disable
    PGPASSWORD: ${LAKE_DB_PASSWORD:?set it to a password for PostgreSQL}
    TARN_WAREHOUSE: ${LAKE_DIR}/warehouse
    TARN_ADMIN_SECRET_FILE: /run/secrets/admin-secret
  secrets: [admin-secret]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 45s

services:
  tarn-1:
    <<: *node
    hostname: tarn-1
    ports: ["127.0.0.1:8181:8181"]

  tarn-2:
    <<: *node
    hostname: tarn-2
    ports: ["127.0.0.1:8182:8181"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: tarn
      POSTGRES_PASSWORD: ${LAKE_DB_PASSWORD}
    volumes:
      - store:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tarn]
      interval: 2s
      retries: 30
    restart: unless-stopped

secrets:
  admin-secret:
    file: ${LAKE_DIR}/admin-secret

volumes:
  store:
