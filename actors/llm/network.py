"""How a provider is reached: through which proxy, and trusting which authorities."""

import ipaddress
import os
import ssl
import urllib.request
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from messages.chat import Network


class Route(NamedTuple):
    base_url: str
    proxy: str | None = None
    ca_file: str | None = None
    ca_folder: str | None = None
    workspace: str = ""

    def http_options(self) -> dict[str, Any]:
        """For either SDK's HTTP client. A redirect would carry the key to another address."""
        has_own = self.ca_file or self.ca_folder
        own = has_own and ssl.create_default_context(cafile=self.ca_file, capath=self.ca_folder)
        direct = {"follow_redirects": False, "trust_env": False, "verify": own or True}
        return direct | ({"proxy": self.proxy} if self.proxy else {})


def users_network(workspace: str = "") -> Network:
    file = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE")
    folder = os.environ.get("SSL_CERT_DIR")
    return Network(
        proxies=urllib.request.getproxies(),
        ca_file=file or None,
        ca_folder=folder or None,
        workspace=workspace,
    )


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def route_to(base_url: str, network: Network) -> Route:
    url, proxies = urlsplit(base_url), network.proxies
    is_exempt = urllib.request.proxy_bypass_environment(url.netloc, proxies)  # type: ignore[attr-defined]
    is_direct = is_exempt or _is_this_machine(url.hostname or "")
    proxy = None if is_direct else proxies.get(url.scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    return Route(base_url, proxy, network.ca_file, network.ca_folder, network.workspace)
