# docs/deploying.md says what goes in .env.
name: visearch

x-visearch: &visearch
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://visearch:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@database/visearch
    REDIS_URL: redis://queue:6379/0
    VISEARCH_WORKERS: "0"
  volumes:
    - data:/data
    - cache:/cache
    - ${PHOTOS:?Put PHOTOS, the folder to import from, in .env}:/photos:ro
  depends_on:
    database: { condition: service_healthy }
    queue: { condition: service_healthy }

services:
  web:
    <<: *visearch
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/ready')"]
      start_period: 2m

  worker:
    <<: *visearch
    command: [worker]
    cpu_shares: 300 # visitors' queries go first

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: visearch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, visearch]
      interval: 5s
      start_period: 1m

  queue:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # jobs are in the database, so nothing here need last
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  cache:
  database:
