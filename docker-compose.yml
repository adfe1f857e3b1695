# The whole platform: `docker compose up`. The settings are in docs/compose.md.
services:
  pikk:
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
        exec pikk "$$@"
      - pikk
    # The port is the same inside and outside, so that the printed sign-in link works.
    command: serve --host 0.0.0.0 --port ${PIKK_PORT:-8000} ${PIKK_SERVE_OPTIONS:-}
    ports:
      - "${PIKK_BIND:-127.0.0.1}:${PIKK_PORT:-8000}:${PIKK_PORT:-8000}"
    environment:
      PIKK_ADMIN_TOKEN: ${PIKK_ADMIN_TOKEN:-}
      PIKK_BASE_IMAGE: ${PIKK_BASE_IMAGE:-}
      PIKK_BOT_MEMORY_MB: ${PIKK_BOT_MEMORY_MB:-}
      PIKK_MEMORY_BUDGET_MB: ${PIKK_MEMORY_BUDGET_MB:-}
      PIKK_SOCKET_DIR: /sockets
    volumes:
      - data:/data
      - sockets:/sockets
      # Bots run beside the server, on the same engine. This socket is root on the host: see docs/security.md.
      - /var/run/docker.sock:/var/run/docker.sock
    extra_hosts:
      - host.docker.internal:host-gateway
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
    init: true
    restart: unless-stopped
    # A full pool is hundreds of containers, and the server removes them all before it exits.
    stop_grace_period: 3m

volumes:
  data:
  sockets:
