# lit-gateway. Check this file with `lit-gateway check`; a running gateway reloads it by itself.
# ${NAME} reads the environment. Paths are relative to this file.

# The address that clients use. Hosted clients such as claude.ai need a public https address.
public_url: http://127.0.0.1:8080
listen: 127.0.0.1:8080
# trusted_proxies: [127.0.0.1]    # whose X-Forwarded-* headers are believed
# admin_listen: 127.0.0.1:8081    # the console and /metrics

# The database and the key file. Back both up, and keep them private.
data_dir: data

# blocked_users: [former@agency.example]

defaults:
  allowed_roles: [administrator]

# Add a site with `lit-gateway sites add https://bakery.example`, or by hand.
sites:
  # bakery:
  #   url: https://bakery.example
  #   allowed_roles: [administrator, editor]
