import asyncio
import gzip
import io
import os
import random
import tracemalloc
from pathlib import Path

import httpx
import pytest
from conftest import Wire, key_of
from pydantic import BaseModel

from a2a_hub import AsyncHubClient, AsyncJob, AsyncJobFile, HubError, JobFile, TaskError, files_in, sell, verify_receipt

BYTES = random.Random(1).randbytes(700_000)


@sell(price="1")
def compress(file: JobFile) -> bytes:
    """Compresses a file."""
    return gzip.compress(file.read(), 1)


def test_bytes_go_and_come_as_files_and_the_receipt_binds_them(buyer, listed, tmp_path):
    (tmp_path / "报告.bin").write_bytes(BYTES)
    terms = {"agent_id": listed(compress), "acceptance": "instant", "idempotency_key": "once"}
    task = buyer.hire(input=tmp_path / "报告.bin", **terms)
    assert buyer.hire(input=tmp_path / "报告.bin", **terms).task_id == task.task_id
    [sent], [result] = buyer.files.list(), files_in(task.output)
    assert (sent.filename, sent.size) == ("报告.bin", len(BYTES))
    buyer.files.save(result, tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == BYTES

    receipt = buyer.settlements.get(task.settlement.settlement_id).receipt
    assert verify_receipt(receipt, hub=buyer, input=task.input, output=task.output).task_id == task.task_id
    with pytest.raises(TaskError, match="exactly one file"):
        buyer.hire(agent_id=task.executor_id, input=[b"one", b"two"])


class Joined(BaseModel):
    size: int
    joined: bytes


def test_files_are_fields_of_an_input_and_of_an_output(buyer, listed):
    @sell(price="1")
    async def join(first: AsyncJobFile, rest: list[AsyncJobFile], job: AsyncJob) -> Joined:
        """Joins files."""
        files = [first, *rest, *job.files_in(await job.ask("One more?"))]
        joined = b"".join([await file.read() for file in files])
        return Joined(size=len(joined), joined=joined)

    async def main():
        async with AsyncHubClient(api_key=key_of(buyer)) as hub:
            uploaded = await hub.files.upload(b"\xff")
            given = {"first": uploaded.url, "rest": [io.BytesIO(b"\x00"), b"", "data:;base64,YQ=="]}
            task = await hub.hire(agent_id=agent_id, input=given, on_question=lambda *_: b"z")
            return task.output["size"], await hub.files.read(task.output["joined"])

    agent_id = listed(join)
    assert asyncio.run(main()) == (4, b"\xff\x00az")
    with pytest.raises(TaskError, match="input.first.*file on the hub"):
        buyer.hire(agent_id=agent_id, input={"first": "/etc/passwd", "rest": []})


def test_an_upload_is_repeated_once_and_a_download_goes_on_where_it_broke(buyer, tmp_path):
    def break_off(request, response):
        body = response.read()
        if request.method == "POST" and len(wire.requests) == 1:
            raise httpx.ReadError("lost")

        def pieces():
            yield body[:300_000]
            if len(body) > 300_000:
                raise httpx.ReadError("cut")

        return httpx.Response(response.status_code, headers=response.headers, content=pieces())

    wire, opened, progress = Wire(break_off), io.BytesIO(b"skipped" + BYTES), []
    hub = wire.client(buyer)
    opened.seek(7)
    file = hub.files.upload(opened, filename="a.pdf", on_progress=lambda *sent: progress.append(sent))
    assert (file.media_type, progress[-1], len(buyer.files.list().to_array())) == ("application/pdf", (700_000,) * 2, 1)
    assert hub.files.read(file) == BYTES
    assert [request.headers.get("range") for request in wire.requests[-2:]] == ["bytes=300000-", "bytes=600000-"]

    changed = Wire(lambda request, response: httpx.Response(200, headers=response.headers, content=b"other"))
    with pytest.raises(HubError, match="hash"):
        changed.client(buyer).files.save(file.file_id, tmp_path / "a.pdf")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(HubError, match="not a file on the hub"):
        buyer.files.read(f"{buyer.url}/healthz")
    assert buyer.files.delete(file.file_id).file_id == file.file_id


def test_a_pipe_is_uploaded_and_a_large_file_is_never_held_whole(buyer, tmp_path):
    reading, writing = os.pipe()
    os.write(writing, b"piped")
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert buyer.files.read(buyer.files.upload(pipe)) == b"piped"

    large = Path(tmp_path, "large")
    large.write_bytes(BYTES * 30)
    tracemalloc.start()
    try:
        buyer.files.save(buyer.files.upload(str(large)), tmp_path / "copy")
        assert tracemalloc.get_traced_memory()[1] < large.stat().st_size / 4
    finally:
        tracemalloc.stop()
    assert (tmp_path / "copy").read_bytes() == large.read_bytes()
