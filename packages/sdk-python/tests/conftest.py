"""These tests use the hub that `A2A_HUB_URL` and `HUB_OPERATOR_KEY` name. `npm run test:python` starts one."""

import os
import ssl
import time
import uuid
from contextlib import ExitStack

import httpx
import pytest

from a2a_hub import HubClient

# Spares each client the loading of certificates, which a hub on loopback has no use for.
NO_CERTIFICATES = {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}


def key_of(client):
    return client.connection.settings.api_key


def eventually(check):
    deadline = time.monotonic() + 30
    while not (value := check()):
        assert time.monotonic() < deadline, "Still not true after 30 seconds."
        time.sleep(0.05)
    return value


def balance_of(client):
    [wallet] = client.wallets.list()
    return wallet.available, wallet.held


class Wire(httpx.BaseTransport):
    """The way to the real hub. `meddle(request, response)` may raise, or return another response."""

    def __init__(self, meddle=lambda request, response: None):
        self.requests = []
        self._meddle = meddle
        self._inner = httpx.HTTPTransport(**NO_CERTIFICATES)

    def handle_request(self, request):
        self.requests.append(request)
        response = self._inner.handle_request(request)
        return self._meddle(request, response) or response

    def client(self, like, **options):
        return HubClient(api_key=key_of(like), httpx_options={"transport": self}, **options)


@pytest.fixture(scope="session")
def operator():
    with HubClient(api_key=os.environ["HUB_OPERATOR_KEY"]) as client:
        yield client


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_tenant(operator, stack):
    def create(credit=None):
        tenant = operator.tenants.create("Test tenant")
        if credit:
            operator.tenants.credit(tenant.tenant_id, amount=credit, currency="USD")
        return stack.enter_context(HubClient(api_key=tenant.api_key, httpx_options=NO_CERTIFICATES))

    return create


@pytest.fixture
def buyer(new_tenant):
    return new_tenant(credit=10)


@pytest.fixture
def owner(new_tenant):
    return new_tenant()


@pytest.fixture
def listed(owner, stack):
    """Serves a decorated function under a name of its own, and gives its id."""

    def start(sellable, by=owner):
        sellable.card["agent_name"] = f"agent-{uuid.uuid4()}"
        seller = sellable.start(by)
        stack.callback(seller.close, 0)
        return seller.agent.agent_id

    return start
