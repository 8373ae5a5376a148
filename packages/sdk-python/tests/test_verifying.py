import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from a2a_hub import Job, TaskError, VerificationError, sell, verify_caller, verify_receipt, verify_webhook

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


def test_an_agent_learns_who_is_calling_and_gets_their_credentials(buyer, owner, listed):
    tokens = []

    @sell(price="1", forward_headers=["X-User-Token"])
    def whoami(job: Job) -> list:
        """Says who is calling."""
        tokens.append(job.caller)
        claims, first = verify_caller(job.caller, agent_id=job.agent_id, hub=owner), dict(job.credentials)
        job.ask("Sign in again.")
        return [claims.sub, claims.on_behalf_of, *first.values(), *job.credentials.values()]

    agent_id = listed(whoami)
    with pytest.raises(TaskError) as asked:
        buyer.hire(agent_id=agent_id, input=None, on_behalf_of="ada", credentials={"X-User-Token": "old"})
    task_id = buyer.tasks.answer(asked.value.task.task_id, "Done", credentials={"X-User-Token": "new"}).task_id
    assert buyer.tasks.follow(task_id).output == [buyer.me().tenant.tenant_id, "ada", "old", "new"]

    keys = owner.published_keys()
    assert verify_caller({"A2A-Hub-Caller": tokens[0]}, agent_id=agent_id, keys=keys).task_id == task_id
    receipt = buyer.settlements.get(buyer.tasks.accept(task_id).settlement.settlement_id).receipt
    for call, own_id in [(tokens[0], "another agent"), (receipt, agent_id), ({}, agent_id), (None, agent_id)]:
        with pytest.raises(VerificationError):
            verify_caller(call, agent_id=own_id, keys=keys)
