"""When a running controller may be given another venue: editing the plan is no way round the safety rules."""

import shapely

from config.venue import SLIVER, Venue
from control.controller import Controller
from control.rules import Refusal
from control.states import Devices, Moment

# What decides how a standing command reaches its device, whether it is allowed, and where the device falls back to.
BINDING = ("device", "normal", "escape_route", "can_meter", "fallback", "fallback_rate")


def check_change(old: Venue, new: Venue, controller: Controller, now: Moment) -> None:
    if controller.emergency is not None:
        raise Refusal(6, "the venue cannot be changed during an emergency")
    if new.id != old.id:
        raise Refusal(
            4,
            f'the id has to stay "{old.id}" while the server runs: it is in every topic, so all devices would stop '
            "hearing from the server. Change the name instead, or change the id in the file and restart",
        )
    _check_devices(old, new, controller)
    _check_crowding(old, new, controller, controller.standing(now).cameras)


def _check_devices(old: Venue, new: Venue, controller: Controller) -> None:
    before, after = controller.rules.devices, Devices(new)
    places = {place.id for place in new.targets} | {gate.id for gate in new.gates}
    kept = {camera.id for camera in new.cameras}
    removed = [camera.id for camera in old.cameras if camera.id not in kept]
    blinded = (old.seen_by(removed) - new.seen_by(kept)).area > SLIVER
    for device, lease in controller.leases.items():
        state = told.state if (told := controller.told(device)) else lease.desired
        if state == before.normal[device] and device not in controller.orders:
            continue
        way_out = f"order it {before.normal[device].state} and release the order first"
        if device not in after.all:
            raise Refusal(4, f"{device} is {state}, so it cannot be removed or renamed: {way_out}")
        for key in BINDING:
            if getattr(before.all[device], key, None) != getattr(after.all[device], key, None):
                raise Refusal(4, f'{device} is {state}, so its "{key}" cannot be changed: {way_out}')
        if state.target is not None and state.target not in places:
            raise Refusal(5, f'{device} points to "{state.target}", so that cannot be removed or renamed: {way_out}')
        if blinded and device.kind == "gate" and state.state != "open":
            raise Refusal(1, f"{device} holds people, so no camera can be removed that alone sees some of the floor")


def _check_crowding(old: Venue, new: Venue, controller: Controller, live: frozenset[str]) -> None:
    """The place of each alert has to stay in view, and has to go on alerting for as long as nobody can see it."""
    before, after = ({zone.id: zone.area for zone in venue.watched} for venue in (old, new))
    viewed, viewing = (venue.seen_by([camera.id for camera in venue.cameras]) for venue in (old, new))
    for zone, place in controller.crowding.raised():
        spot = shapely.Point(place)
        if zone not in after:
            raise Refusal(1, f'zone "{zone}" has an open alert, so it cannot be removed or renamed')
        if viewed.intersects(spot) and not viewing.intersects(spot):
            raise Refusal(1, f'zone "{zone}" has an open alert, and no camera would see its crowd any more')
        if before[zone].intersects(spot) and not (after[zone] | new.seen_by(live)).intersects(spot):
            raise Refusal(
                1, f'zone "{zone}" has an open alert for a crowd that is out of view, and has to keep that floor'
            )
