"""The operator's console and /metrics, on `admin_listen`."""
