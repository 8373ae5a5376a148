import asyncio
import sys
import threading
import uuid
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

import pytest
from conftest import NO_CERTIFICATES, balance_of, eventually, key_of
from pydantic import AfterValidator, BaseModel, Field

from a2a_hub import ApiError, AsyncHubClient, AsyncJob, HubClient, Job, Stopped, TaskError, sell


def not_a_sunday(day: date) -> date:
    if day.weekday() == 6:
        raise ValueError("No ferry sails on Sundays")
    return day


class Ticket(BaseModel):
    day: date
    fare: Decimal
    seat_class: str = Field(serialization_alias="class")


def error_of(buyer, **terms):
    with pytest.raises(TaskError) as raised:
        buyer.hire(**terms)
    return raised.value


def test_type_hints_become_schemas_and_arguments(buyer, listed):
    @sell(price="1")
    def book(
        day: Annotated[date, AfterValidator(not_a_sunday)],
        seats: Annotated[int, Field(ge=1)] = 1,
        schema: Literal["deck", "cabin"] = "deck",
    ) -> Ticket:
        """Books a ferry."""
        return Ticket(day=day, fare=Decimal("2.50") * seats, seat_class=schema)

    agent_id = listed(book)
    agent = buyer.agents.get(agent_id)
    assert (agent.skills, agent.input_schema["required"], agent.pricing.rate) == (["book"], ["day"], "1.00")
    task = buyer.hire(agent_id=agent_id, input={"day": date(2030, 1, 1), "seats": 2})
    assert task.output == {"day": "2030-01-01", "fare": "5.00", "class": "deck"}
    for wrong in [{"day": "2030-01-01", "seats": 0}, {"day": "2030-01-01", "seat": 2}]:
        with pytest.raises(ApiError, match="seat"):
            buyer.hire(agent_id=agent_id, input=wrong)
    refusal = error_of(buyer, agent_id=agent_id, input={"day": "2030-01-06"})
    assert refusal.task.status == "rejected" and "input.day" in str(refusal) and "Sundays" in str(refusal)
    assert book(date(2030, 1, 1)).fare == Decimal("2.50")


def test_a_mistake_in_the_decorator_is_named():
    def undescribed(text: str): ...

    async def mixed(job: Job):
        """A coroutine with the job of a plain function."""

    def local(path: Path | None):
        """A parameter through which a requester would name the seller's files."""

    for mistake, words in [
        (lambda: sell(undescribed), "price"),
        (lambda: sell(price=1)(undescribed), "docstring"),
        (lambda: sell(price=1)(mixed), "AsyncJob"),
        (lambda: sell(price=1)(local), "JobFile"),
        (lambda: sell(price=1, description="x")(lambda *values: 0), "parameter"),
    ]:
        with pytest.raises(TypeError, match=words):
            mistake()


@pytest.mark.parametrize("is_async", [False, True])
def test_whatever_goes_wrong_refunds_the_requester(buyer, listed, is_async):
    errors = []

    def act(how: str, job) -> int:
        acts = {
            "reject": lambda: job.reject("Not my field. " + "⛴🚢" * 3000),
            "fail": lambda: job.fail("The ferry sank."),
            "raise": lambda: {}["a secret"],
            "exit": sys.exit,
            "stop": lambda: next(iter([])),
            "wrong type": lambda: "seven",
        }
        return acts[how]()

    async def act_async(how: str, job) -> int:
        return act(how, job)

    agent_id = listed(sell(price="1", description="Fails.", on_error=errors.append)(act_async if is_async else act))
    ends = {how: error_of(buyer, agent_id=agent_id, input=how) for how in ["reject", "fail", "raise", "exit", "stop"]}
    assert ends["reject"].task.status == "rejected" and "Not my field" in str(ends["reject"])
    assert "The ferry sank." in str(ends["fail"])
    assert "secret" not in ends["raise"].task.model_dump_json() and isinstance(errors[0], KeyError)
    assert error_of(buyer, agent_id=agent_id, input="wrong type").task.status == "failed"
    assert balance_of(buyer) == ("10.00", "0.00")


def test_a_card_and_a_handler_sell_at_once_and_a_second_start_keeps_the_listing(buyer, owner):
    def handler(job):
        job.add_tokens(99.5)
        job.note("Counted.")
        return job.input

    name, pricing = f"Counter {uuid.uuid4()}", {"model": "per_token", "rate": "0.001", "currency": "USD"}
    card = {"agent_name": name, "description": "Counts.", "skills": ["count"], "pricing": pricing}
    with sell(card, handler, hub=owner) as first:
        pass
    with sell({**card, "agent_name": name.upper()}, handler, hub=owner) as second:
        assert second.agent.agent_id == first.agent.agent_id
        task = buyer.hire(agent_id=first.agent.agent_id, input="word " * 100, budget=1)
    assert (task.settlement.amount, task.acceptance_request.note) == ("0.10", "Counted.")
    assert owner.agents.retire(first.agent.agent_id).status == "retired"


def test_a_thread_hears_of_cancellation_and_keeps_its_slot_until_it_returns(buyer, listed):
    started, heard, release = [], threading.Event(), threading.Event()

    @sell(price="1", concurrency=1)
    def slow(name: str, job: Job) -> str:
        """Works until it is stopped."""
        started.append(name)
        if name == "first":
            job.signal.wait()
            with pytest.raises(Stopped):
                job.progress("Still here")
            heard.set()
            release.wait()
        return name

    agent_id = listed(slow)
    first = buyer.tasks.send(agent_id=agent_id, input="first")
    eventually(lambda: started)
    second = buyer.tasks.send(agent_id=agent_id, input="second")
    assert buyer.tasks.quote_cancel(first.task_id).amount == "0.00"
    buyer.tasks.cancel(first.task_id, max_charge=0)
    assert heard.wait(30)
    assert buyer.tasks.get(second.task_id, wait=0.3).status == "submitted"
    release.set()
    assert buyer.tasks.follow(second.task_id).output == "second"


def test_a_coroutine_is_served_on_the_running_loop_and_canceled_at_the_deadline(buyer, owner):
    async def main():
        loop, canceled = asyncio.get_running_loop(), asyncio.Event()

        @sell(price="1", agent_name=f"waiter {uuid.uuid4()}")
        async def waiter(seconds: float, job: AsyncJob) -> list[str]:
            """Asks twice at once, and waits."""
            assert asyncio.get_running_loop() is loop
            try:
                await asyncio.sleep(seconds)
            except asyncio.CancelledError:
                canceled.set()
                raise
            return await asyncio.gather(job.ask("Who?"), job.ask("Where?"))

        async with await waiter.start_async(owner) as seller, AsyncHubClient(api_key=key_of(buyer)) as hub:
            agent_id = seller.agent.agent_id
            task = await hub.hire(agent_id=agent_id, input=0, on_question=lambda question, task: question.upper())
            assert task.output == ["WHO?", "WHERE?"]
            deadline = datetime.now(timezone.utc) + timedelta(seconds=2)
            await hub.tasks.send(agent_id=agent_id, input=600, deadline=deadline)
            await asyncio.wait_for(canceled.wait(), 30)
        await seller.wait()

    asyncio.run(main())


def test_a_task_passes_to_the_next_copy_which_does_not_ask_again(buyer, owner):
    @sell(price="1", agent_name=f"planner {uuid.uuid4()}")
    def planner(job: Job) -> list:
        """Asks twice."""
        return [job.ask("Which day?"), job.ask("Which port?")]

    with planner.start(owner) as first:
        task_id = buyer.tasks.send(agent_id=first.agent.agent_id, input="x", wait=30).task_id
        buyer.tasks.answer(task_id, {"day": "Friday"})
        assert buyer.tasks.follow(task_id).status_message.parts[0].text == "Which port?"
    buyer.tasks.answer(task_id, "Mull")
    with planner.start(owner):
        assert buyer.tasks.follow(task_id).output == [{"day": "Friday"}, "Mull"]


def test_closing_lets_a_task_finish(buyer, owner):
    started = threading.Event()

    @sell(price="1", agent_name=f"closer {uuid.uuid4()}")
    def closer(job: Job) -> bool:
        """Takes a moment."""
        started.set()
        return job.signal.wait(0.3)

    with closer.start(owner) as seller:
        task_id = buyer.tasks.send(agent_id=seller.agent.agent_id, input="x").task_id
        assert started.wait(30)
    assert buyer.tasks.get(task_id).output is False


def test_a_seller_whose_key_is_revoked_says_so(buyer, owner):
    key = owner.keys.create(name="laptop", scopes=["read", "agents:write", "tasks:execute"])
    release = threading.Event()

    @sell(price="1", agent_name=f"laptop {uuid.uuid4()}", concurrency=1)
    def laptop(job: Job) -> bool:
        """Waits for the test."""
        job.progress("Started")
        return release.wait()

    with laptop.start(HubClient(api_key=key.api_key, httpx_options=NO_CERTIFICATES)) as seller:
        task_id = buyer.tasks.send(agent_id=seller.agent.agent_id, input="x").task_id
        eventually(lambda: buyer.tasks.get(task_id).status == "working")
        owner.keys.revoke(key.key_id)
        release.set()
        with pytest.raises(ApiError) as raised:
            seller.wait()
    assert raised.value.status == 401
    with pytest.raises(ApiError):
        laptop.start(HubClient(api_key=key.api_key))
