public_url: https://${GATEWAY_HOST}
listen: 0.0.0.0:8080
admin_listen: 0.0.0.0:8081
admin_password: ${ADMIN_PASSWORD}
data_dir: /data
trusted_proxies: [172.28.0.100]   # Caddy

sites:
  bakery:
    url: https://bakery.example
