"""asyncio tasks that wait for replies which never come."""

import asyncio

LOOP = asyncio.new_event_loop()
REPLIES = {}


async def wait_for_reply(request):
    REPLIES[request] = LOOP.create_future()
    await REPLIES[request]


async def call(request):
    message = bytes(20_000 + request)
    await wait_for_reply(request)
    return message


def serve(request):
    LOOP.create_task(call(request))  # noqa: RUF006
    LOOP.run_until_complete(asyncio.sleep(0))
