"""Addresses as the API takes them, and as the adapter does."""


def spell_address(address: object) -> str:
    match address:
        case int(port) if not isinstance(port, bool) and 0 <= port <= 65535:
            return f"127.0.0.1:{port}"
        case (str(host), int(port)) if 0 <= port <= 65535:
            return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    raise ValueError(f"expected a port from 0 to 65535, or (host, port), not {address!r}")
