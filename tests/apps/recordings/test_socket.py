import time

import pytest
from asgiref.sync import sync_to_async
from channels.testing import WebsocketCommunicator

from apps.participants.withdrawal import withdraw
from apps.recordings.consumers import CLOSE_FLOODED, CLOSE_FORBIDDEN
from apps.recordings.conversation import Conversation
from apps.recordings.models import Segment
from studyplatform.asgi import application
from tests.apps.participants.support import consented, opened
from tests.apps.recordings.support import segment
from tests.researchers import member, owner_of

PATIENCE_S = 30


@pytest.fixture
def session(transactional_db):
    return consented(opened())


@pytest.fixture
def cookies(session):
    """Of everyone who is not this participant."""
    team = session.study.team
    researchers = [owner_of(team), member(team, "teammate"), member(None, "outsider")]
    return [
        "",
        "participant=",
        f"participant={consented(session.study).secret}",
        f"participant={session.withdrawal_token}",
        *(f"sessionid={client.cookies['sessionid'].value}" for client in researchers),
    ]


def socket_to(session, cookie=None, origin="http://localhost:8000"):
    cookie = f"participant={session.secret}" if cookie is None else cookie
    headers = [(b"origin", origin.encode()), (b"cookie", cookie.encode())]
    return WebsocketCommunicator(application, f"/take/{session.key.hex}/socket", headers)


async def greeted(session, page_id="first-page"):
    socket = socket_to(session)
    await socket.connect(PATIENCE_S)
    await socket.send_json_to({"type": "hello", "page_id": page_id, "now_ms": 0, "origin_ms": 0})
    assert (await socket.receive_json_from(PATIENCE_S))["type"] == "ack"
    return socket


async def test_each_message_gets_one_reply_in_order(session):
    socket = await greeted(session)
    for data in segment(0), b"noise", segment(1):
        await socket.send_to(bytes_data=data)
    replies = [await socket.receive_json_from(PATIENCE_S) for _ in range(3)]
    assert [reply.get("number", reply.get("code")) for reply in replies] == [0, "corrupt", 1]
    await socket.disconnect()


async def test_nobody_but_the_participant_can_write_to_a_session(session, cookies):
    for cookie in cookies:
        socket = socket_to(session, cookie)
        await socket.connect(PATIENCE_S)
        await socket.send_to(bytes_data=segment(0))
        assert (await socket.receive_output(PATIENCE_S))["code"] == CLOSE_FORBIDDEN
        await socket.disconnect()
    assert not await Segment.objects.aexists()


async def test_page_of_another_site_cannot_connect(session):
    connected, _ = await socket_to(session, origin="https://example.org").connect(PATIENCE_S)
    assert not connected


async def test_second_tab_stops_the_first_and_withdrawal_stops_the_second(session):
    first, second = await greeted(session), await greeted(session, "second-page")
    assert await first.receive_json_from(PATIENCE_S) == {"type": "stop", "code": "superseded"}
    await sync_to_async(withdraw)(session)
    assert await second.receive_json_from(PATIENCE_S) == {"type": "stop", "code": "over"}
    await first.disconnect()
    await second.disconnect()


async def test_client_that_ignores_the_send_window_is_disconnected(session, monkeypatch):
    socket = await greeted(session)
    # A server that answered as fast as they came would have nothing waiting.
    monkeypatch.setattr(Conversation, "answer", lambda *_: time.sleep(1) or {})
    for _ in range(20):
        socket.input_queue.put_nowait({"type": "websocket.receive", "bytes": bytes(800_000)})
    while (output := await socket.receive_output(PATIENCE_S))["type"] == "websocket.send":
        pass
    assert output["code"] == CLOSE_FLOODED
    await socket.disconnect()
