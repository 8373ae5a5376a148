import math
import uuid
from datetime import timedelta

import pytest
from conftest import balance_of

from a2a_hub import HubClient, Job, TaskError, sell


@sell(pricing={"model": "offer", "currency": "USD"})
def tailor(yards: int, job: Job) -> str:
    """Prices each suit."""
    job.offer(0.1 * yards, note="Tweed.")
    return job.max_payout.amount


def test_an_offer_is_accepted_declined_or_left_open(buyer, listed):
    agent_id, offers = listed(tailor), []
    task = buyer.hire(agent_id=agent_id, input=3, on_offer=lambda offer, task: not offers.append(offer))
    assert (offers[0].amount, offers[0].note, task.output) == ("0.30", "Tweed.", "0.2925")
    assert buyer.hire(search="prices each suit", input=2, budget=1, accept_offers=True).settlement.amount == "0.20"
    with pytest.raises(TaskError, match="ended as"):
        buyer.hire(agent_id=agent_id, input=9, on_offer=lambda offer, task: False)
    with pytest.raises(TaskError, match="waits on an offer.*0.90"):
        buyer.hire(agent_id=agent_id, input=9, on_question=lambda question, task: "Yes")

    _, _, _, _, accept_offer, decline_offer, *_ = buyer.tools()
    [waiting] = buyer.tasks.list(status="input_required")
    assert accept_offer(waiting.task_id, waiting.offer.offer_id)["status"] == "completed"
    assert "code" in decline_offer(waiting.task_id)
    assert balance_of(buyer) == ("8.60", "1.40")


def test_units_are_counted_and_an_offer_buys_more_after_a_restart(buyer, owner):
    pricing = {"model": "per_unit", "unit": "page", "rate": "0.10", "currency": "USD"}

    @sell(pricing=pricing, agent_name=f"reader {uuid.uuid4()}")
    def reader(pages: int, job: Job) -> list:
        """Reads pages."""
        before = job.remaining()
        if pages > before:
            assert job.offer("0.70", deadline=job.deadline + timedelta(hours=1))
        for _ in range(10 * pages):
            job.add_units(0.1)
        return [before, job.remaining() == math.inf]

    with reader.start(owner) as seller:
        task = buyer.hire(agent_id=seller.agent.agent_id, input=3, budget="0.50", acceptance="instant")
        assert (task.output, task.settlement.amount) == ([5, False], "0.30")
        long = buyer.tasks.send(agent_id=seller.agent.agent_id, input=8, budget="0.50", wait=30)
    buyer.tasks.accept_offer(long.task_id, long.offer.offer_id)
    with reader.start(owner):
        long = buyer.tasks.follow(long.task_id)
    assert (long.output[1], long.settlement.amount) == (True, "0.70")

    refund = owner.settlements.refund(task.settlement.settlement_id, amount="0.10", reason="A blank page.")
    assert list(buyer.settlements.refunds(settlement_id=task.settlement.settlement_id)) == [refund]


def test_an_agent_signs_up_and_hires_what_is_free(listed):
    signed_up = HubClient.sign_up("Research bot")
    assert signed_up.api_key not in repr(signed_up)
    agent_id = listed(sell(price=0, description="Is free.", skills=["free"])(lambda text: text))
    assert signed_up.hub.hire(agent_id=agent_id, input="hi").requester_id == signed_up.tenant_id
