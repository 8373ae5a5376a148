import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from a2a_hub import VerificationError, sell, verify_receipt, verify_webhook

# Python and JavaScript spell these numbers, and sort these keys, differently.
AWKWARD = {"\U0001f6a2": [1.0, 1e21, 1e-7, 10**16], "\uff5e": "a\u2028\x7f", "10": None, "9": True}


@sell(price="1")
def echo(value):
    """Gives back what it is sent."""
    return value


def test_a_receipt_verifies_for_its_content_alone(buyer, listed):
    task = buyer.hire(agent_id=listed(echo), input=AWKWARD, acceptance="instant")
    receipt = buyer.settlements.get(task.settlement.settlement_id).receipt
    claims = verify_receipt(receipt, hub=buyer, input=AWKWARD, output=task.output)
    assert (claims.task_id, claims.amount) == (task.task_id, "1.00")
    keys = buyer.published_keys().model_dump()
    assert verify_receipt(f"{receipt}\n", keys=keys) == claims
    with pytest.raises(VerificationError, match="another output"):
        verify_receipt(receipt, keys=keys, output=None)

    quote = buyer.tasks.quote(agent_id=task.executor_id).checkout.checkout_jwt
    header, _, signature = receipt.split(".")
    for other in [quote, f"{header}.{quote.split('.')[1]}.{signature}", "nonsense"]:
        with pytest.raises(VerificationError, match="not this hub's"):
            verify_receipt(other, keys=keys)


def test_a_webhook_verifies_as_it_arrived(buyer, listed, stack):
    deliveries = queue.Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            deliveries.put((self.rfile.read(int(self.headers["content-length"])), self.headers))
            self.send_response_only(204)
            self.end_headers()

    server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Receiver))
    threading.Thread(target=server.handle_request, daemon=True).start()
    webhook = buyer.webhooks.create(url=f"http://127.0.0.1:{server.server_port}/", events=["task.completed"])
    task = buyer.hire(agent_id=listed(echo), input="你好")
    body, headers = deliveries.get(timeout=30)

    event = verify_webhook(body, headers, webhook.secret)
    assert (event.type, event.data["task_id"]) == ("task.completed", task.task_id)
    for changed in [(body + b" ", headers), (body, {}), (body, {**headers, "webhook-signature": "?"})]:
        with pytest.raises(VerificationError):
            verify_webhook(*changed, webhook.secret)
    buyer.webhooks.delete(webhook.webhook_id)
    assert list(buyer.webhooks.list()) == []
