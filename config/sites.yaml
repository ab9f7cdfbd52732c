# An example. `lit-gateway check` validates it; docs/configuration.md lists every key.
public_url: http://127.0.0.1:8080   # hosted clients need a public https address here
listen: 127.0.0.1:8080
data_dir: ../data

defaults:
  allowed_roles: [administrator]

sites:
  bakery:
    url: https://bakery.example
    name: Bakery Sonnenschein
    language: de
    allowed_roles: [administrator, editor]
    abilities:
      deny: ["*/delete-*"]
  choir:
    url: https://choir.example
    read_only: true
