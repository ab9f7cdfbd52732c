# The gateway behind Caddy, which gets the TLS certificate. See docs/operations.md.
services:
  gateway:
    build: ..
    restart: unless-stopped
    stop_grace_period: 60s
    read_only: true
    cap_drop: [ALL]
    environment:
      GATEWAY_HOST: ${GATEWAY_HOST:?set the public host name in .env}
      ADMIN_PASSWORD: ${ADMIN_PASSWORD:?set a password for the console in .env}
    ports: ["127.0.0.1:8081:8081"]
    volumes:
      - ./config:/config:ro   # the folder, so that an editor's new file is seen
      - data:/data
  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      GATEWAY_HOST: ${GATEWAY_HOST}
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "caddy:/data"]
    networks:
      default: {ipv4_address: 172.28.0.100}
networks:
  default:
    ipam:
      config: [{subnet: 172.28.0.0/24}]
volumes:
  data:
  caddy:
