# The whole platform: `docker compose up`. The settings are in docs/compose.md.
x-environment: &environment
  PIKK_BASE_IMAGE: ${PIKK_BASE_IMAGE:-}
  PIKK_BOT_MEMORY_MB: ${PIKK_BOT_MEMORY_MB:-}
  PIKK_MEMORY_BUDGET_MB: ${PIKK_MEMORY_BUDGET_MB:-}
  PIKK_SOCKET_DIR: /sockets
  # All referees on this machine lock parts of this folder, so that no two put a table on the same core.
  PIKK_CORES_DIR: /cores
  PIKK_REDIS_PASSWORD: ${PIKK_REDIS_PASSWORD:-}
  PIKK_SERVER: http://pikk:${PIKK_PORT:-8000}

x-pikk: &pikk
  build:
    context: .
    args:
      PIKK_BASE_IMAGE: ${PIKK_BASE_IMAGE:-python:3.11-slim}
  # Compose prefixes a volume's name with the project's, which Compose 1 cannot tell a container.
  # So the name is read from the mount's source, which ends in NAME/_data.
  entrypoint:
    - sh
    - -c
    - |
      export PIKK_SOCKET_VOLUME=$$(sed -n "s|.*/\([^/]*\)/_data $$PIKK_SOCKET_DIR .*|\1|p" /proc/self/mountinfo)
      if [ -n "$$PIKK_CLUSTER_PASSWORD" ]; then
        if [ "$${PIKK_REDIS_PASSWORD:-$$PIKK_CLUSTER_PASSWORD}" = "$$PIKK_CLUSTER_PASSWORD" ]; then
          echo "Redis needs a password of its own: set PIKK_REDIS_PASSWORD in .env, as docs/cluster.md shows." >&2
          exit 1
        fi
        export PIKK_DATABASE_URL=postgresql://pikk:$$PIKK_CLUSTER_PASSWORD@postgresql/pikk
      fi
      if [ -n "$$PIKK_REDIS_PASSWORD" ]; then
        export PIKK_BROKER_URL=redis://:$$PIKK_REDIS_PASSWORD@redis:6379/0
      fi
      exec pikk "$$@"
    - pikk
  extra_hosts:
    - host.docker.internal:host-gateway
  init: true
  restart: unless-stopped
  # A full pool is hundreds of containers, and the server removes them all before it exits.
  stop_grace_period: 3m

services:
  pikk:
    <<: *pikk
    # The port is the same inside and outside, so that the printed sign-in link works.
    command: serve --host 0.0.0.0 --port ${PIKK_PORT:-8000} ${PIKK_SERVE_OPTIONS:-}
    environment:
      <<: *environment
      PIKK_ADMIN_TOKEN: ${PIKK_ADMIN_TOKEN:-}
      PIKK_CLUSTER_PASSWORD: ${PIKK_CLUSTER_PASSWORD:-}
      PIKK_PROXY: ${PIKK_PROXY:-}
    ports:
      - "${PIKK_BIND:-127.0.0.1}:${PIKK_PORT:-8000}:${PIKK_PORT:-8000}"
    volumes:
      - data:/data
      - sockets:/sockets
      - /sys/devices/system/cpu:/cores:ro
      # Bots run beside the server, on the same engine. This socket is root on the host: see docs/security.md.
      - ${PIKK_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    healthcheck:
      test:
        - CMD
        - python3
        - -Sc
        - |
          from http.client import HTTPConnection
          site = HTTPConnection("127.0.0.1", ${PIKK_PORT:-8000})
          site.request("GET", "/api/v1/health")
          raise SystemExit(site.getresponse().status != 200)
      interval: 5s
      timeout: 10s
      start_period: 60s

  # The profile `cluster` needs PIKK_CLUSTER_PASSWORD, for PostgreSQL, and PIKK_REDIS_PASSWORD: see docs/cluster.md.
  worker:
    <<: *pikk
    profiles: [cluster]
    command: worker --cache /cache
    environment: *environment
    hostname: compose
    depends_on: [redis]
    volumes:
      - cache:/cache
      - sockets:/sockets
      - /sys/devices/system/cpu:/cores:ro
      - ${PIKK_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock

  postgresql:
    image: ${PIKK_POSTGRESQL_IMAGE:-postgres:16}
    profiles: [cluster]
    environment:
      POSTGRES_USER: pikk
      POSTGRES_PASSWORD: ${PIKK_CLUSTER_PASSWORD:-}
    volumes:
      - database:/var/lib/postgresql/data
    restart: unless-stopped

  redis:
    image: ${PIKK_REDIS_IMAGE:-redis:7}
    profiles: [cluster]
    environment:
      PIKK_REDIS_PASSWORD: ${PIKK_REDIS_PASSWORD:-}
    # It holds nothing that must outlive it, and does not start without a password.
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$${PIKK_REDIS_PASSWORD:?}"']
    user: "65534"
    ports:
      - "${PIKK_REDIS_BIND:-127.0.0.1}:${PIKK_REDIS_PORT:-6379}:6379"
    restart: unless-stopped

volumes:
  data:
  sockets:
  cache:
  database:
