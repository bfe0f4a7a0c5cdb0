"""What an operator can do. Each is in force before the journal has it, and answered only after."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException
from pydantic import Field, StrictBool, StringConstraints, model_validator

from app.access import Role
from app.server.views import device_view, event_view
from app.web.parts import Caller, Operator, Parts, Server
from config.errors import InputError
from config.fields import AnyCase, Id, Item, Time
from control.alerts import LONGEST_SHELF, Level, NotAllowed
from control.controller import Controller
from control.states import Device, Kind, Moment, Order, State, route

router = APIRouter()

LONGEST_SHIFT = 1e10  # s: far past any real one, and far short of a time given in milliseconds
Json = dict[str, Any]
Rate = Annotated[float, Field(gt=0, le=1000, strict=True)]


class Body(Item):
    @model_validator(mode="before")
    @classmethod
    def _printable_keys(cls, data: Any) -> Any:
        """JSON can spell half a character, which the message about an unknown key could not repeat."""
        if isinstance(data, dict) and not all(key.isprintable() for key in data):
            raise ValueError("has a key that is not text")
        return data


class Explained(Body):
    reason: Annotated[str, Field(max_length=1000)] = ""
    override: StrictBool = False


class GateOrder(Explained):
    state: Annotated[Literal["open", "closed", "metered"], AnyCase]
    rate: Rate | None = None


class SignOrder(Explained):
    state: Annotated[Literal["normal", "route", "evacuate"], AnyCase]
    target: Id | None = None
    text: Annotated[str, Field(max_length=200)] | None = None


class Emergency(Explained):
    active: StrictBool


class Shift(Body):
    shift: float | None = None
    at: Time | None = None


class Pause(Body):
    active: StrictBool


class Shelving(Body):
    seconds: Annotated[float, Field(gt=0, le=LONGEST_SHELF, strict=True)]
    reason: Annotated[str, Field(max_length=1000)] = ""


class OwnReport(Body):
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    zone: Id | None = None
    level: Annotated[Level, AnyCase] = "warning"


class Change(Body):
    kind: Kind
    device: Id
    state: Annotated[str, Field(max_length=20), AnyCase]
    rate: Rate | None = None
    target: Id | None = None
    text: Annotated[str, Field(max_length=200)] | None = None


class Idea(Body):
    changes: tuple[Change, ...] = ()
    emergency: StrictBool = False


@router.put("/gates/{name}")
def order_gate(name: str, body: GateOrder, who: Operator, server: Server) -> Json:
    device = _device(server, "gate", name)
    return _order(server, device, _with_rate(server, device, State(body.state, body.rate)), who.name, body)


@router.put("/signs/{name}")
def order_sign(name: str, body: SignOrder, who: Operator, server: Server) -> Json:
    usual = {"route": route(body.target or "").text, "evacuate": f"Leave by {body.target or 'the nearest exit'}"}
    state = State(body.state, target=body.target, text=body.text or usual.get(body.state))
    return _order(server, _device(server, "sign", name), state, who.name, body)


@router.delete("/gates/{name}")
def release_gate(name: str, who: Operator, server: Server) -> Json:
    return _release(server, _device(server, "gate", name), who.name)


@router.delete("/signs/{name}")
def release_sign(name: str, who: Operator, server: Server) -> Json:
    return _release(server, _device(server, "sign", name), who.name)


@router.post("/proposals/{number}/approve", status_code=204)
def approve(number: int, who: Operator, server: Server) -> None:
    with _saved(server) as (controller, now):
        controller.approve(number, who.name, now)


@router.post("/proposals/{number}/reject", status_code=204)
def reject(number: int, who: Operator, server: Server) -> None:
    with _saved(server) as (controller, now):
        controller.reject(number, who.name, now)


@router.post("/what-if")
def what_if(body: Idea, _: Operator, server: Server) -> Json:
    rules, changes = server.desk.rules, {}
    if body.emergency:
        changes = {permit.device: permit.state for permit in rules.permit_emergency("")}
    for change in body.changes:
        device = _device(server, change.kind, change.device)
        changes[device] = _with_rate(server, device, State(change.state, change.rate, change.target))
    objection = rules.objection(changes, server.desk.brief().standing)
    answer = server.what_if(changes, body.emergency)
    if answer is None:
        raise HTTPException(503, "there is no fresh crowd to forecast from", {"Retry-After": "1"})
    return answer | {"objection": objection and {"rule": objection.rule, "detail": str(objection)}}


@router.put("/pause")
def pause(body: Pause, who: Operator, server: Server) -> dict[str, bool]:
    with _saved(server) as (controller, now):
        controller.pause(body.active, who.name, now)
    return {"active": body.active}


@router.post("/alerts", status_code=201)
def report(body: OwnReport, who: Operator, server: Server) -> Json:
    if body.zone is not None and all(zone.id != body.zone for zone in server.venue.watched):
        raise HTTPException(404, f'the venue has no zone "{body.zone}"')
    with _saved(server) as (controller, now):
        return controller.report(body.zone, body.level, body.message, who.name, now).as_json()


@router.delete("/alerts/{number}", status_code=204)
def withdraw(number: int, who: Operator, server: Server) -> None:
    with _saved(server) as (controller, now):
        controller.withdraw(number, who.name, now)


@router.post("/alerts/{number}/acknowledge")
def acknowledge(number: int, who: Operator, server: Server) -> Json:
    with _saved(server) as (controller, now):
        return controller.acknowledge(number, who.name, now).as_json()


@router.post("/alerts/{number}/shelve")
def shelve(number: int, body: Shelving, who: Operator, server: Server) -> Json:
    with _saved(server) as (controller, now):
        return controller.shelve(number, body.seconds, body.reason, who.name, now).as_json()


@router.post("/alerts/{number}/unshelve")
def unshelve(number: int, who: Operator, server: Server) -> Json:
    with _saved(server) as (controller, now):
        return controller.unshelve(number, who.name, now).as_json()


@router.put("/emergency")
def emergency(body: Emergency, who: Caller, server: Server) -> dict[str, bool]:
    if not (who.ranks(Role.OPERATOR) or (who.role == Role.PANEL and body.active)):
        raise HTTPException(403, "an operator or the panel can set the emergency, and only an operator can reset it")
    with _saved(server) as (controller, now):
        if body.active:
            controller.declare(who.name, now)
        else:
            controller.reset(who.name, now, body.override, body.reason)
    return {"active": body.active}


@router.put("/timetable/{name:path}")
def shift(name: str, body: Shift, who: Operator, server: Server) -> Json:
    event = next((event for event in server.venue.timetable if event.id == name), None)
    if event is None:
        raise HTTPException(404, f'the timetable has no event "{name}"')
    if (body.shift is None) == (body.at is None):
        raise InputError('give either "shift" (seconds later than planned) or "at" (the new time)')
    seconds = (body.shift or 0.0) if body.at is None else body.at - event.at
    if abs(seconds) > LONGEST_SHIFT:
        raise InputError("that is centuries from the planned time: times are in seconds")
    with _saved(server) as (controller, now):
        controller.shift(name, seconds, who.name, now)
    return event_view(event, seconds)


def _device(server: Parts, kind: Kind, name: str) -> Device:
    if Device(kind, name) not in server.desk.rules.devices.all:
        raise HTTPException(404, f'the venue has no {kind} "{name}"')
    return Device(kind, name)


def _with_rate(server: Parts, device: Device, state: State) -> State:
    unrated = device.kind == "gate" and state == State("metered")
    return server.desk.rules.devices.gentle(device) if unrated else state


def _order(server: Parts, device: Device, state: State, by: str, body: Explained) -> Json:
    with _saved(server) as (controller, now):
        controller.order(device, Order(state, by, now.wall, body.reason, body.override), now)
        return device_view(controller, device, now)


def _release(server: Parts, device: Device, by: str) -> Json:
    with _saved(server) as (controller, now):
        controller.release(device, by, now)
        return device_view(controller, device, now)


@contextmanager
def _saved(server: Parts) -> Iterator[tuple[Controller, Moment]]:
    try:
        with server.desk.turn() as turn:
            yield turn
    except NotAllowed as error:
        raise HTTPException(409, str(error)) from None
    if not server.desk.journal.flush():
        raise HTTPException(507, "this is in force, but the journal cannot be written, so a restart would lose it")
