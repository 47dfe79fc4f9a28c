# Postgres, the sample network and three nodes, to try seatgrid on one machine. See docs/deployment.md.
name: seatgrid

x-seatgrid: &seatgrid
  build: .
  environment:
    SEATGRID_DB: postgres://postgres@postgres:5432/rail
    PGPASSWORD: &password ${POSTGRES_PASSWORD:-seatgrid}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *seatgrid
  depends_on:
    import: {condition: service_completed_successfully}
  restart: unless-stopped
  stop_grace_period: 70s # longer than --drain-timeout

x-check: &check
  interval: 5s
  timeout: 15s
  retries: 3
  start_period: 2m

services:
  # It publishes no port. Set POSTGRES_PASSWORD before you give it one.
  postgres:
    image: postgres:17
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=10GB, -c, max_connections=200]
    environment:
      POSTGRES_DB: rail
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      <<: *check
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres, --dbname, rail]

  migrate:
    <<: *seatgrid
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  sample:
    <<: *seatgrid
    command: [sample, /data/sample]
    volumes: ["feed:/data"]

  import:
    <<: *seatgrid
    command: [import, /data/sample, --plan, /data/sample/plan.yaml, --if-empty]
    volumes: ["feed:/data"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      sample: {condition: service_completed_successfully}

  node1:
    <<: *node
    command: [serve, --http, "0.0.0.0:8080", --cluster, "node1:7400", --advertise, "http://127.0.0.1:8080"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *check
      test: [CMD, seatgrid, ready, --server, "http://127.0.0.1:8080"]

  node2:
    <<: *node
    command: [serve, --http, "0.0.0.0:8081", --cluster, "node2:7400", --advertise, "http://127.0.0.1:8081"]
    ports: ["127.0.0.1:8081:8081"]
    healthcheck:
      <<: *check
      test: [CMD, seatgrid, ready, --server, "http://127.0.0.1:8081"]

  node3:
    <<: *node
    command: [serve, --http, "0.0.0.0:8082", --cluster, "node3:7400", --advertise, "http://127.0.0.1:8082"]
    ports: ["127.0.0.1:8082:8082"]
    healthcheck:
      <<: *check
      test: [CMD, seatgrid, ready, --server, "http://127.0.0.1:8082"]

volumes:
  postgres:
  feed:
