"""Checking that a webhook, a receipt or a caller is the hub's."""

import hashlib
import json
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import rfc8785
from standardwebhooks import Webhook

from a2a_hub._async.client import AsyncHubClient
from a2a_hub._content import to_json
from a2a_hub._file_values import HUB_ADDRESS, files_in, map_leaves
from a2a_hub._model import Model
from a2a_hub._sync.client import HubClient
from a2a_hub.errors import VerificationError
from a2a_hub.models import KeySet, ReceiptClaims, WebhookEvent

Keys = KeySet | Mapping[str, Any]
Hub = HubClient | AsyncHubClient
_NOT_GIVEN: Any = object()
_REFETCH_SECONDS = 1
"""However many made-up tokens arrive, the hub is asked for its keys no more often than this."""


class CallerClaims(Model):
    iss: str
    """The hub's address."""
    aud: str
    """The agent's id."""
    sub: str
    """The requester's tenant id. For a health check or a test task, the owner's."""
    task_id: str
    on_behalf_of: str | None = None
    """Only the requester's word."""
    iat: int
    exp: int


def verify_webhook(body: bytes | str, headers: Mapping[str, str], secret: str) -> WebhookEvent:
    """Checks a delivery of the last five minutes. One that is delivered again has the same `webhook-id` header."""
    if not isinstance(body, bytes | bytearray | str):
        raise TypeError("Give the body as it arrived, before any JSON parsing: the signature covers its bytes.")
    verifier = Webhook(secret.strip())
    try:
        event = verifier.verify(body, dict(headers))
    except Exception as error:
        # Releases of the library differ in what they raise for a malformed signature.
        raise VerificationError(f"The signature is not the hub's: {error}.") from error
    return WebhookEvent.model_validate(event)


def verify_receipt(
    receipt: str,
    *,
    hub: Hub | None = None,
    keys: Keys | None = None,
    input: object = _NOT_GIVEN,
    output: object = _NOT_GIVEN,
) -> ReceiptClaims:
    """Returns what a settlement's receipt states, once it is known to be signed by that hub.

    `keys` is a saved `/.well-known/jwks.json`, in place of `hub`. With `input` or `output`, the receipt must be for
    exactly that content.
    """
    claims = _claims_of(receipt, "receipt", hub, keys, audience=None)
    for name, content in {"input": input, "output": output}.items():
        stated = claims[f"{name}_sha256"]
        if (
            content is not _NOT_GIVEN
            and stated != _hash_of(content)
            and stated != _hash_of(_with_file_hashes(content, hub))
        ):
            raise VerificationError(f"The receipt is genuine, but is for another {name}.")
    return ReceiptClaims.model_validate(claims)


def verify_caller(
    call: str | Mapping[str, str] | None, *, agent_id: str, hub: Hub | None = None, keys: Keys | None = None
) -> CallerClaims:
    """Returns who hired the agent, from a call's headers or from the token itself, once that hub is known to say so.

    `agent_id` is your agent's own. Without it, any agent that the caller has hired could pass its token on to yours.
    """
    if not agent_id:
        raise TypeError("Give agent_id, your agent's own id.")
    if call is not None and not isinstance(call, str):
        call = next((value for name, value in call.items() if name.lower() == "a2a-hub-caller"), None)
    if not call:
        raise VerificationError("The call has no A2A-Hub-Caller header.")
    return CallerClaims.model_validate(_claims_of(call, "caller", hub, keys, audience=agent_id))


def _with_file_hashes(content: object, hub: Hub | None) -> Any:
    """A receipt binds a hub file by its hash. A signed address names that, and the hub is asked for any other's."""
    plain, hashes = json.loads(to_json(content)), {}
    for named in filter(None, (HUB_ADDRESS.fullmatch(part.url or "") for part in files_in(plain))):
        if named["sha256"]:
            hashes[named[0]] = f"sha256:{named['sha256']}"
        elif hub:
            with HubClient(**vars(hub.connection.settings)) as blocking:
                hashes[named[0]] = f"sha256:{blocking.files.get(named['file_id']).sha256}"
    return map_leaves(plain, lambda leaf: hashes.get(leaf, leaf))


def _hash_of(content: object) -> str:
    # In RFC 8785 every number is a double.
    return hashlib.sha256(rfc8785.dumps(json.loads(to_json(content), parse_int=float))).hexdigest()


@dataclass
class _KnownKeys:
    """A hub never withdraws a public key, so its keys are read again only for one that is new."""

    keys: dict[str, Any] = field(default_factory=dict)
    fetched_at: float = float("-inf")
    lock: threading.Lock = field(default_factory=threading.Lock)

    def find(self, hub: Hub, key_id: str) -> Any:
        asked_at = time.monotonic()
        if key_id not in self.keys:
            with self.lock:
                # Those who waited for the lock share the first fetch that began after they asked.
                if key_id not in self.keys and self.fetched_at <= asked_at:
                    time.sleep(max(0, self.fetched_at + _REFETCH_SECONDS - time.monotonic()))
                    self.fetched_at = time.monotonic()
                    with HubClient(**vars(hub.connection.settings)) as blocking:
                        self.keys = _by_id(blocking.published_keys())
        return self.keys.get(key_id)


_known_keys: dict[str, _KnownKeys] = {}


def _by_id(keys: Keys) -> dict[str, Any]:
    return {key.kid: key.model_dump() for key in KeySet.model_validate(keys).keys}


def _key_of(key_id: str, hub: Hub | None, keys: Keys | None) -> Any:
    if keys is not None:
        return _by_id(keys).get(key_id)
    if hub is None:
        raise TypeError("Give the hub, or its published keys.")
    return _known_keys.setdefault(hub.url, _KnownKeys()).find(hub, key_id)


def _claims_of(token: str, kind: str, hub: Hub | None, keys: Keys | None, audience: str | None) -> dict[str, Any]:
    """Each kind of token has its own signing keys and its own `typ`."""
    # Imported here because it loads `cryptography`, which a program that only hires never needs.
    import jwt

    try:
        header = jwt.get_unverified_header(token.strip())
        key_id = header.get("kid", "")
        key = header.get("typ") == f"{kind}+jwt" and key_id.startswith(f"{kind}_") and _key_of(key_id, hub, keys)
        if not key:
            raise jwt.InvalidTokenError(f"none of its {kind} keys signed it")
        # This machine's clock may be a little behind the hub's, so the time of issue is not checked.
        return jwt.decode(
            token.strip(),
            jwt.PyJWK(key),
            algorithms=["ES256"],
            audience=audience,
            options={"verify_iat": False, "require": ["exp"] if audience else []},
        )
    except jwt.PyJWTError as error:
        raise VerificationError(f"The {kind} is not this hub's: {error}.") from error
