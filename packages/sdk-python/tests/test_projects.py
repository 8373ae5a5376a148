import pytest
from conftest import NO_CERTIFICATES, balance_of

from a2a_hub import ApiError, HubClient, Job, TaskError, judge, sell


def shout(text: str, job: Job) -> str:
    """Puts a text in capitals, though a short one only when told to."""
    if job.redo:
        assert job.redo.reason == "Use capitals."
        return text.upper()
    return text.upper() if len(text) > 2 else text


@judge(price="0.01")
def capitals(output: str, criteria):
    """Passes capitals."""
    return output.isupper() or (False, f"Use {criteria}.")


def key_for(buyer, **project):
    project = buyer.projects.create(name="Job", **project)
    key = buyer.projects.create_key(project.project_id)
    return project.project_id, HubClient(api_key=key.api_key, httpx_options=NO_CERTIFICATES)


def test_a_project_caps_its_key_and_a_hire_waits_for_approval(buyer, listed):
    agent_id = listed(sell(price="1")(shout))
    project_id, hub = key_for(buyer, budget="1.50", approve_above="0.50")
    with pytest.raises(TaskError) as declined:
        hub.hire(agent_id=agent_id, input="no", on_approval=lambda task: buyer.tasks.decline(task.task_id, "Too dear."))
    assert declined.value.code == "approval_declined"

    def approve(task):
        [waiting] = buyer.projects.approvals()
        buyer.tasks.approve(waiting.task_id, amount=task.approval.amount)

    assert hub.hire(agent_id=agent_id, input="yes", on_approval=approve, on_event=print).output == "YES"
    assert buyer.projects.update(project_id, approve_above=None).approve_above is None
    with pytest.raises(ApiError) as refused:
        hub.hire(agent_id=agent_id, input="more")
    assert refused.value.code == "spend_limit_reached"
    assert (buyer.projects.accept(project_id).spent, buyer.projects.cancel(project_id).status) == ("1.00", "closed")
    assert [project.project_id for project in buyer.projects.list()] == [project_id]


def test_a_judge_has_a_row_of_a_batch_redone(buyer, listed, new_tenant):
    judge_id = listed(capitals, by=new_tenant())
    agent_id = listed(sell(price="0.10", guarantee={"judges": [judge_id]})(shout))
    project_id, hub = key_for(buyer, budget=5, approve_above="0.20")
    rows = ["one\u2028two", "hi", "long" * 30_000]
    terms = {
        "agent_id": agent_id,
        "inputs": rows,
        "budget": "0.20",
        "check": {"agent_id": judge_id, "criteria": "capitals"},
    }
    assert hub.batches.quote(**terms, project_id=project_id).needs_approval
    batch, seen = hub.batches.create(project_id, **terms), []
    buyer.batches.approve(batch.batch_id)
    assert hub.batches.follow(batch.batch_id, on_progress=seen.append) == seen[-1]
    results = list(hub.batches.results(batch.batch_id))
    assert [result.output for result in results] == [row.upper() for row in rows]
    assert [hub.tasks.get(result.task_id).check.tries for result in results] == [1, 2, 1]
    assert b"HI" in b"".join(hub.batches.download(batch.batch_id, format="csv"))
    assert hub.projects.get(project_id).spent == "0.34"


def test_the_disputes_of_a_batch_from_a_file_are_conceded_at_once(buyer, owner, listed):
    project_id = buyer.projects.create(name="Job", budget=5).project_id
    rows = buyer.files.upload(b'"a"\n"b"\n"long"\n', filename="rows.jsonl")
    check = {"schema": {"pattern": "^[A-Z]+$"}}
    batch = buyer.batches.create(project_id, agent_id=listed(sell(price="1")(shout)), file_id=rows.file_id, check=check)
    assert buyer.batches.follow(batch.batch_id).completed == 3
    assert [group.batch_id for group in owner.dispute_groups.list()] == [batch.batch_id]
    assert buyer.dispute_groups.add_statement(batch.batch_id, message="Small letters.").changed == 2
    assert owner.dispute_groups.concede(batch.batch_id).changed == 2
    assert balance_of(buyer) == ("9.00", "0.00")
