# Tests the practice API. For your own, replace the `api` service and the document's address.
#
#   mkdir -p container/restest-out
#   RUN_AS="$(id -u):$(id -g)" docker compose -f container/compose.yaml run --rm restest
services:
  api:
    build: &image
      context: ..
      dockerfile: container/Dockerfile
    command: [demo, --serve, --port, "8080"]
    init: true

  restest:
    build: *image
    # The practice API listens on loopback only. Reach your own by its service name instead.
    network_mode: service:api
    # Whoever owns the mounted folder.
    user: ${RUN_AS:-1000:1000}
    volumes:
      - ./restest-out:/work/restest-out
    command: [run, "http://127.0.0.1:8080/openapi.json", --wait-for-api, 60s, --budget, 30s]
