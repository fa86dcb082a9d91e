# Redis, two controllers, workers, a demo fleet and the example subscriber. See docs/deployment.md.
name: fleetprobe

x-fleetprobe: &fleetprobe
  image: fleetprobe:local
  pull_policy: never
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-engine: &engine
  <<: *fleetprobe
  environment: &environment
    FLEETPROBE_REDIS: redis://redis:6379
  depends_on:
    redis: { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - node
      - --eval
      - "http.get('http://127.0.0.1:9467/readyz', (r) => process.exit(r.statusCode === 200 ? 0 : 1))"
    interval: 5s
    timeout: 5s
    start_period: 60s

x-controller: &controller
  <<: *engine
  command: [controller, config/compose/fleet.yaml]
  environment:
    <<: *environment
    # Unless you set one, the controllers generate a token and share it through their volume.
    FLEETPROBE_TOKEN:
  volumes: ["token:/var/lib/fleetprobe"]
  networks: [engine]

x-demo: &demo
  <<: *fleetprobe
  entrypoint: [node, config/compose/server.mjs]
  networks: [fleet]

services:
  redis:
    image: redis:7
    user: redis
    command: redis-server --appendonly yes --maxmemory-policy noeviction --protected-mode no
    restart: unless-stopped
    volumes: ["redis:/data"]
    networks: [engine]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 60s

  controller-1:
    <<: *controller
    build: .
    ports: ["127.0.0.1:9467:9467"]

  controller-2:
    <<: *controller
    ports: ["127.0.0.1:9468:9467"]

  worker:
    <<: *engine
    command: [worker]
    deploy: { replicas: 2 }
    networks: [engine, fleet]

  subscriber:
    <<: *fleetprobe
    entrypoint: [node, examples/subscriber.mjs]
    command: [node, config/compose/restart.mjs]
    environment: *environment
    depends_on:
      redis: { condition: service_healthy }
    networks: [engine, fleet]

  steady: *demo

  hangs:
    <<: *demo
    command: [--hang-once-after, "10"]

# The fleet cannot reach Redis, which has no password and no published port.
networks:
  engine:
  fleet:

volumes:
  redis:
  token:
