"""Where a server is."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from prefbandit import InvalidInput, checks

ADDRESS_VARIABLE = "PREFBANDIT_SERVER"
DEFAULT_PORT = 50051
DEFAULT_ADDRESS = f"127.0.0.1:{DEFAULT_PORT}"


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        text = checks.check_text("address", text).strip()
        try:
            parts = urlsplit(f"//{text}")
            if parts.hostname and parts.netloc == text and "@" not in text and parts.port != 0:
                return cls(parts.hostname, parts.port or DEFAULT_PORT)
        except ValueError:
            pass
        # The text is not repeated: a link that was pasted here holds a token.
        raise InvalidInput(f"address must be the gRPC host and port, such as {DEFAULT_ADDRESS}")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def is_this_machine(host: str) -> bool:
    try:
        numeric = ip_address(host)
    except ValueError:
        return host == "localhost"
    return numeric.is_loopback or numeric.is_unspecified
