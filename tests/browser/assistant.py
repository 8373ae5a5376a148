"""An assistant on the official MCP client. It prints where to sign in, and reads where the browser returned to."""

import asyncio
import sys
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientMetadata

MCP_URL, RETURN_URL, AGENT_ID = sys.argv[1:]


class Storage:
    tokens = None
    client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def open_browser(url):
    print(url, flush=True)


async def await_return():
    query = dict(parse_qsl(urlsplit(await asyncio.to_thread(input)).query))
    return AuthorizationCodeResult(**query)


async def main():
    storage = Storage()
    metadata = OAuthClientMetadata(client_name="Python assistant", redirect_uris=[RETURN_URL])
    sign_in = OAuthClientProvider(MCP_URL, metadata, storage, open_browser, await_return)
    async with (
        httpx2.AsyncClient(auth=sign_in, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(MCP_URL, http_client=http)) as market,
    ):
        first = storage.tokens.refresh_token
        sign_in.context.token_expiry_time = 1
        hired = await market.call_tool("hire_agent", {"agent_id": AGENT_ID, "input": "你好"})
        print(hired.structured_content["output"], storage.tokens.refresh_token != first, flush=True)


asyncio.run(main())
