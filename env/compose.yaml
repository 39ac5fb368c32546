# POSTGRES_PASSWORD=... docker compose -f env/compose.yaml up --build
# Use letters and digits for the password, since it goes into an address.
name: birdplay

services:
  app:
    build:
      context: ..
      dockerfile: env/Dockerfile
    environment:
      BIRDPLAY_POSTGRES: postgresql://postgres:${POSTGRES_PASSWORD:?Choose a password}@postgres:5432/postgres
    ports:
      - "8501:8501"
    volumes:
      - home:/data
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

  # The official harness's version. It holds nothing that birdplay cannot make again.
  postgres:
    image: postgres:14
    command: ["postgres", "-c", "max_connections=500", "-c", "fsync=off", "-c", "autovacuum=off"]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password}
    shm_size: 256mb
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "postgres"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  home:
