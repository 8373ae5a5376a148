import asyncio
import json
import pickle
import threading
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import httpx
import pytest
from conftest import NO_CERTIFICATES, Wire, balance_of, key_of

import a2a_hub
from a2a_hub import ApiError, AsyncHubClient, HubClient, HubError, Job, TaskError, is_refusal, sell


@sell(price="1")
def echo(value):
    """Gives back what it is sent."""
    return value


@sell(price="1")
def interview(topic: str, job: Job) -> None:
    """Asks, and writes in pieces."""
    job.progress("Thinking")
    job.write("One\u2028")
    job.write(f"{job.ask('Which day?')} 平静")


@sell(price="1")
def stall(job: Job):
    """Works until it is stopped."""
    job.signal.wait()


@pytest.mark.parametrize("value", ["你好 ⛴", {"a": [1, None, 2.5]}, None, "", 0, False])
def test_a_value_makes_the_trip_unchanged(buyer, listed, value):
    assert buyer.hire(agent_id=listed(echo), input=value, budget=1).output == value


def test_hires_accepts_and_reviews(buyer, owner, listed):
    deadline = (datetime.now(timezone.utc) + timedelta(hours=1)).replace(microsecond=0)
    task = buyer.hire(agent_id=listed(echo), input="hi", budget=Decimal("1.50"), deadline=deadline, context_id=None)
    assert (task.deadline, task.budget.amount, task.settlement.status) == (deadline, "1.50", "awaiting_acceptance")
    assert buyer.tasks.accept(task.task_id, keep_dispute=True).settlement.status == "settled"
    buyer.tasks.review(task.task_id, rating=5, comment="Exact.")
    assert [review.comment for review in buyer.agents.reviews(task.executor_id)] == ["Exact."]
    assert (balance_of(buyer), balance_of(owner)) == (("9.00", "0.00"), ("0.975", "0.00"))
    assert [one.amount for one in buyer.settlements.list(from_=task.created_at, status=["settled", "held"])] == ["1.00"]
    assert buyer.settlements.csv().startswith("\ufeff")


def test_a_dispute_is_resolved_by_the_operator(buyer, operator, listed):
    task = buyer.tasks.dispute(buyer.hire(agent_id=listed(echo), input="hi").task_id, "Wrong.")
    assert operator.settlements.resolve(task.settlement.settlement_id, executor_share=0).status == "refunded"


def test_a_search_hires_the_first_match_that_can_take_the_task(buyer, listed):
    def lighthouse(text: str) -> str:
        return text

    listed(sell(price="5", description="Counts lighthouse flashes.")(lighthouse))
    cheap = listed(sell(price="1", description="Counts flashes of a lighthouse, and much else.")(lighthouse))
    assert buyer.hire(search="lighthouse flashes", input="x", budget=2).executor_id == cheap
    with pytest.raises(ApiError, match="string"):
        buyer.hire(search="lighthouse flashes", input=1, budget=9)
    with pytest.raises(HubError, match="No agent matches"):
        buyer.hire(search="xylophonist", input="x")
    with pytest.raises(HubError, match=f"well enough.*{cheap}"):
        buyer.hire(search="knit a scarf, a hat, warm socks and mittens with flashes of red", input="x", budget=2)
    with pytest.raises(HubError, match="choose_agent"):
        buyer.hire(search="lighthouse", input="x", idempotency_key="once")


def test_streams_and_answers_through_a_stream_that_keeps_breaking(buyer, listed):
    def cut_after_one_event(request, response):
        def pieces():
            for piece in response.iter_raw():
                if b"data:" in piece:
                    yield piece[: piece.index(b"\n\n", piece.index(b"data:")) + 9]
                    response.close()
                    raise httpx.ReadError("cut")

        if request.url.path.endswith("/events") and len(wire.requests) < 5:
            return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=pieces())

    wire, events, texts = Wire(cut_after_one_event), [], []
    task = wire.client(buyer).hire(
        agent_id=listed(interview),
        input="x",
        on_event=events.append,
        on_text=texts.append,
        on_question=lambda question, task: f"{question} Friday",
    )
    assert task.output == "".join(texts) == "One\u2028Which day? Friday 平静"
    ids = [event.id for event in events]
    assert ids == sorted(set(ids)) and "Thinking" in [event.message for event in events]
    assert [event.id for event in buyer.tasks.events(task.task_id)][: len(ids)] == ids


def test_an_unanswered_question_can_be_answered_later(buyer, listed):
    with pytest.raises(TaskError, match="waits for an answer: Which day") as raised:
        buyer.hire(agent_id=listed(interview), input="x")
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.code == "input_required"
    buyer.tasks.answer(error.task.task_id, "Monday")
    assert "Monday" in buyer.tasks.follow(error.task.task_id).output


def test_a_lost_answer_hires_once(buyer, listed):
    def lose(request, response):
        response.read()
        if len(wire.requests) == 1:
            raise httpx.ReadError("lost")
        return httpx.Response(502, text="Bad Gateway") if len(wire.requests) == 2 else None

    wire, agent_id = Wire(lose), listed(echo)
    first = wire.client(buyer).hire(agent_id=agent_id, input="x", idempotency_key="订单 1")
    assert buyer.hire(agent_id=agent_id, input="x", idempotency_key="订单 1").task_id == first.task_id
    assert len(wire.requests) >= 3 and balance_of(buyer) == ("9.00", "1.00")


def test_an_error_of_the_connection_names_the_key_to_repeat_with(buyer, listed):
    def lose(request, response):
        response.read()
        raise httpx.ReadTimeout("")

    wire, terms = Wire(lose), {"agent_id": listed(echo), "input": "x"}
    with pytest.raises(a2a_hub.ConnectionError, match="no answer in time") as raised:
        wire.client(buyer, max_retries=1).tasks.send(**terms)
    buyer.tasks.send(**terms, idempotency_key=raised.value.idempotency_key)
    assert len(wire.requests) == 2 and len(buyer.tasks.list().to_array()) == 1


@pytest.mark.parametrize(
    "answer, tries, words",
    [
        (httpx.Response(200, text="<html>"), 1, "did not answer as an A2A Hub"),
        (httpx.Response(301, headers={"location": "/moved"}), 1, "points to /moved"),
        (httpx.Response(429, headers={"retry-after": "3600"}), 1, "HTTP 429"),
        (httpx.Response(503, headers={"retry-after": "0"}), 2, "HTTP 503"),
    ],
)
def test_only_a_passing_fault_is_tried_again(buyer, answer, tries, words):
    wire = Wire(lambda request, response: answer)
    with pytest.raises(a2a_hub.ConnectionError, match=words):
        wire.client(buyer).me(max_retries=1)
    assert len(wire.requests) == tries


def test_a_refusal_has_its_code_and_members(new_tenant, listed):
    with pytest.raises(ApiError) as raised:
        new_tenant(credit="0.5").hire(agent_id=listed(echo), input="x")
    assert is_refusal(raised.value, "insufficient_funds") and not is_refusal(raised.value, "not_found")
    assert (raised.value.status, raised.value.problem.available) == (402, "0.50")


def test_reads_the_fields_and_values_of_a_later_hub(buyer, listed):
    def from_the_future(request, response):
        task = json.loads(response.read())
        task["settlement"]["status"] = "escrowed"
        task["events"][0]["type"] = "task.teleported"
        del task["erased_at"]
        return httpx.Response(200, json={**task, "mood": {"calm": True}})

    task_id = buyer.hire(agent_id=listed(echo), input="x").task_id
    task = Wire(from_the_future).client(buyer).tasks.get(task_id)
    assert (task.settlement.status, task.events[0].type, task.mood) == ("escrowed", "task.teleported", {"calm": True})


def test_a_misspelled_argument_is_named_or_refused(buyer, listed, caplog):
    terms = {"agent_id": listed(echo), "input": "x", "budgett": 1}
    buyer.tasks.send(**terms)
    assert "budgett" in caplog.text
    with pytest.raises(ApiError, match="budgett"):
        Wire().client(buyer, strict=True).tasks.send(**terms)


def test_takes_an_address_and_a_key_as_people_paste_them(buyer):
    pasted = HubClient(f" {buyer.url.removeprefix('http://')}/a2a/v1/ ", f"Bearer {key_of(buyer)}\n")
    assert pasted.me().tenant.tenant_id == buyer.me().tenant.tenant_id
    for mistake in [lambda: HubClient("ftp://x"), lambda: HubClient(api_key="a b"), lambda: buyer.tasks.get("..")]:
        with pytest.raises(HubError, match="not the address|space|not an id"):
            mistake()
    with pytest.raises(ValueError, match="JSON"):
        buyer.hire(type="echo", input=float("nan"))


def test_a_list_fetches_pages_as_they_are_needed(buyer):
    made = [buyer.keys.create(name=f"key {number}", scopes=["read"]) for number in range(4)]
    wire = Wire()
    keys = wire.client(buyer).keys.list(limit=2)
    assert len(keys.to_array(3)) == 3 and len(wire.requests) == 2
    assert {key.key_id for key in keys} > {key.key_id for key in made}
    assert buyer.keys.update(made[0].key_id, name="renamed").name == "renamed"
    assert buyer.keys.rotate(made[1].key_id).api_key != made[1].api_key
    assert buyer.keys.revoke(made[2].key_id).revoked_at


@pytest.mark.parametrize("during", ["/tasks/send", "/events"])
def test_ctrl_c_cancels_the_task(buyer, listed, during):
    pressed = threading.Event()

    def press_once(request, response):
        if request.url.path.endswith(during) and not pressed.is_set():
            pressed.set()
            response.close()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Wire(press_once).client(buyer).hire(agent_id=listed(stall), input="x", on_text=print)
    assert [task.status for task in buyer.tasks.list(view="summary")] == ["canceled"]
    assert balance_of(buyer) == ("10.00", "0.00")


def test_the_async_client_hires_at_once_cancels_and_outlives_a_loop(buyer, listed):
    hub = AsyncHubClient(api_key=key_of(buyer), httpx_options=NO_CERTIFICATES)
    asking, stalling, texts = listed(interview), listed(stall), []

    async def answer(question, task):
        return task.input

    async def hire_three():
        hires = [hub.hire(agent_id=asking, input=day, on_question=answer, on_text=texts.append) for day in "abc"]
        return [task.output[4] for task in await asyncio.gather(*hires)]

    async def give_up():
        async with hub:
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(hub.hire(agent_id=stalling, input="x"), 0.3)
            return [task.status async for task in hub.tasks.list(agent_id=stalling)]

    assert asyncio.run(hire_three()) == ["a", "b", "c"] and len(texts) == 6
    assert asyncio.run(give_up()) == ["canceled"]


def test_the_tools_hire_and_return_refusals_to_the_model(buyer, listed):
    search, hire, get, answer, _, _, cancel, accept, dispute = buyer.tools()
    agent_id = listed(interview)
    assert agent_id in [agent["agent_id"] for agent in search("asks and writes in pieces")["items"]]
    assert hire(agent_id, "x", "0.10")["code"] == "budget_too_low"
    assert "budget" in hire(agent_id, "x", "much")["detail"]
    asked = hire(agent_id, "x", "1")
    assert asked["question"] == get(asked["task_id"])["question"] == "Which day?"
    assert "Friday" in answer(asked["task_id"], "Friday")["output"]
    assert dispute(asked["task_id"], "Late.")["settlement"]["status"] == "disputed"
    assert accept(asked["task_id"])["settlement"]["status"] == "settled"
    assert cancel(hire(agent_id, "x", "1")["task_id"])["status"] == "canceled"


def test_subscribes_and_manages_listings_and_tenants(buyer, owner, operator, listed):
    pricing = {"model": "subscription", "rate": "2", "currency": owner.info().currency}
    agent_id = listed(sell(pricing=pricing, description="Is rented.", skills=["rented"])(lambda text: text))
    subscription = buyer.subscriptions.create(agent_id, budget=2)
    assert buyer.hire(agent_id=agent_id, input="x").settlement.amount == "0.00"
    assert [buyer.subscriptions.cancel(subscription.subscription_id)] == list(buyer.subscriptions.list())
    assert owner.agents.update(agent_id, max_concurrency=2).max_concurrency == 2
    assert owner.agents.update(agent_id, max_concurrency=None).max_concurrency is None

    tenant_id = buyer.me().tenant.tenant_id
    operator.tenants.debit(tenant_id, amount=1, currency="USD", reason="A correction.")
    assert balance_of(HubClient(api_key=operator.tenants.issue_key(tenant_id).api_key)) == ("7.00", "2.00")
    assert operator.audit(full=True).problems == []
