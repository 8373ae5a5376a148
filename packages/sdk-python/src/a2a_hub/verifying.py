"""Checking that a webhook or a receipt is the hub's."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import rfc8785
from standardwebhooks import Webhook

from a2a_hub._async.client import AsyncHubClient
from a2a_hub._content import to_json
from a2a_hub._sync.client import HubClient
from a2a_hub.errors import VerificationError
from a2a_hub.models import KeySet, ReceiptClaims, WebhookEvent

Keys = KeySet | Mapping[str, Any]
_NOT_GIVEN: Any = object()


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
    hub: HubClient | AsyncHubClient | None = None,
    keys: Keys | None = None,
    input: object = _NOT_GIVEN,
    output: object = _NOT_GIVEN,
) -> ReceiptClaims:
    """Returns what a settlement's receipt states, once it is known to be signed by that hub.

    `keys` is a saved `/.well-known/jwks.json`, in place of `hub`. With `input` or `output`, the receipt must be for
    exactly that content.
    """
    claims = _claims_of(receipt, "receipt", _published_keys(hub, keys), options={"verify_iat": False})
    for name, content in {"input": input, "output": output}.items():
        if content is not _NOT_GIVEN and _hash_of(content) != claims[f"{name}_sha256"]:
            raise VerificationError(f"The receipt is genuine, but is for another {name}.")
    return ReceiptClaims.model_validate(claims)


def _hash_of(content: object) -> str:
    # In RFC 8785 every number is a double.
    return hashlib.sha256(rfc8785.dumps(json.loads(to_json(content), parse_int=float))).hexdigest()


def _published_keys(hub: HubClient | AsyncHubClient | None, keys: Keys | None) -> KeySet:
    if keys is not None:
        return KeySet.model_validate(keys)
    if hub is None:
        raise TypeError("Give the hub, or its published keys.")
    with HubClient(**vars(hub.connection.settings)) as blocking:
        return blocking.published_keys()


def _claims_of(token: str, kind: str, keys: KeySet, **checks: Any) -> dict[str, Any]:
    """Each kind of token has its own signing keys and its own `typ`."""
    # Imported here because it loads `cryptography`, which a program that only hires never needs.
    import jwt

    try:
        header = jwt.get_unverified_header(token.strip())
        key = next((one for one in keys.keys if one.kid == header.get("kid") and one.kid.startswith(f"{kind}_")), None)
        if key is None or header.get("typ") != f"{kind}+jwt":
            raise jwt.InvalidTokenError(f"no {kind} key of the hub signed it as a {kind}")
        return jwt.decode(token.strip(), jwt.PyJWK(key.model_dump()), algorithms=["ES256"], **checks)
    except jwt.PyJWTError as error:
        raise VerificationError(f"The {kind} is not this hub's: {error}.") from error
