# Two instances behind Caddy, which gets a certificate for DOMAIN. Untried: no container engine has run this.
#   DOMAIN=ble.example.com DATABASE_PASSWORD=letters-and-digits docker compose -f deploy/compose.yaml up -d
name: gattkeeper

x-instance: &instance
  build: ..
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  environment:
    GATTKEEPER_PUBLIC_URL: https://${DOMAIN:?}
    GATTKEEPER_TRUSTED_PROXY: 172.30.0.0/24
    GATTKEEPER_DATABASE: postgres://postgres:${DATABASE_PASSWORD:?}@postgres/postgres
    GATTKEEPER_REDIS: redis://redis:6379
    GATTKEEPER_METRICS_ADDRESS: ":9090"

services:
  one: {<<: *instance, volumes: ["one:/data"]}
  two: {<<: *instance, volumes: ["two:/data"]}
  proxy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${DOMAIN:?} --to one:8000 --to two:8000
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: {POSTGRES_PASSWORD: "${DATABASE_PASSWORD:?}"}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: {test: "pg_isready -h 127.0.0.1 -U postgres", interval: 2s, retries: 30}
  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save ""

networks:
  default:
    ipam: {config: [{subnet: 172.30.0.0/24}]}

volumes: {one: {}, two: {}, database: {}, certificates: {}}
