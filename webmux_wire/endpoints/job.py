"""The commands that a session's agent runs."""

import asyncio

from webmux_agents.host import Host
from webmux_agents.jsontext import Json
from webmux_wire.endpoint import gateway_error, streaming, unary
from webmux_wire.stream import Stream

ROSTER_SECONDS = 0.1
# A follower of a flood gets the newest output this often, and a gap in place of the rest.
OUTPUT_SECONDS = 0.05


@streaming("job/list")
async def roster(host: Host, stream: Stream, *, session_id: str) -> None:
    changed = asyncio.Event()
    with host.jobs.on_change.listening(lambda session: changed.set() if session.id == session_id else None):
        while True:
            changed.clear()
            stream.send({"type": "rows", "jobs": [job.view() for job in host.jobs.of(session_id)]})
            await stream.drained()
            await changed.wait()
            await asyncio.sleep(ROSTER_SECONDS)


@streaming("job/follow")
async def follow(
    host: Host, stream: Stream, *, job_id: str, session_id: str | None = None, from_: int | None = None
) -> None:
    if from_ is not None and from_ < 0:
        raise gateway_error(stream.endpoint, "gateway/arguments-invalid", "from must not be negative")
    job, changed = host.jobs.get(session_id, job_id), asyncio.Event()
    offset = job.output.earliest if from_ is None else from_
    stream.send({"type": "opened", "job": job.view(), "from": offset})
    with job.on_output.listening(changed.set), job.on_state.listening(changed.set):
        while True:
            changed.clear()
            for frame in job.output.frames(offset):
                stream.send(frame)
                offset = frame["next"]
            if job.is_settled:
                break
            await stream.drained()
            await asyncio.sleep(OUTPUT_SECONDS)
            await changed.wait()
    stream.send({"type": "status", "job": job.view()})


@unary("job/kill")
async def kill(host: Host, *, session_id: str, job_id: str) -> Json:
    job = host.jobs.get(session_id, job_id)
    if job.is_settled:
        return {"outcome": "already-finished"}
    await job.kill()
    return {"outcome": "requested"}
