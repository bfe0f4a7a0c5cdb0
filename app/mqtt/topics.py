"""The topics of one venue, and which role may publish or receive each."""

from dataclasses import dataclass
from functools import cached_property

from app.access import Identity, Role

ROOT = "crowdward/"
MAKERS_SHARES = 10  # allowances for another maker's topic, which may carry many cameras, or a message for each person


@dataclass(frozen=True)
class Grant:
    """Topics outside the venue's own, on which another maker's device speaks and listens."""

    who: Identity
    publish: tuple[str, ...]
    receive: tuple[str, ...]


@dataclass(frozen=True)
class Topics:
    venue: str
    grants: tuple[Grant, ...] = ()
    cameras: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()  # as in "gates/entry"

    def full(self, name: str) -> str:
        return f"{ROOT}{self.venue}/{name}"

    def parts(self, topic: str) -> list[str]:
        """What follows the venue's prefix; nothing for any other topic."""
        prefix = self.full("")
        return topic.removeprefix(prefix).split("/") if topic.startswith(prefix) else []

    @cached_property
    def inbound(self) -> dict[str, int]:
        """All that the server reads, each with its shares of an allowance."""
        own = [f"cameras/{name}/detections" for name in self.cameras] + [f"{name}/state" for name in self.devices]
        makers = {topic: MAKERS_SHARES for grant in self.grants for topic in grant.publish}
        return makers | dict.fromkeys(map(self.full, [*own, "emergency"]), 1)

    @cached_property
    def outbound(self) -> list[str]:
        """All that the server writes."""
        own = [*(f"{name}/command" for name in self.devices), "alerts", "status"]
        return [*map(self.full, own), *dict.fromkeys(topic for grant in self.grants for topic in grant.receive)]

    def may_publish(self, who: Identity, topic: str) -> bool:
        """No token may publish a command, an admin's neither: it would bypass the safety rules."""
        if topic not in self.inbound or topic in self.outbound:
            return False
        match self.parts(topic):
            case ["cameras", camera, "detections"]:
                return who.speaks_for_camera(camera)
            case ["gates" | "signs", device, "state"]:
                return who == Identity(device, Role.DEVICE)
            case ["emergency"]:
                return who.role == Role.PANEL
        return any(grant.who == who and topic in grant.publish for grant in self.grants)

    def may_receive(self, who: Identity, topic: str) -> bool:
        match self.parts(topic):
            case ["status"]:
                return True
            case ["gates" | "signs", device, "command" | "state"]:
                return who.ranks(Role.VIEWER) or who == Identity(device, Role.DEVICE)
            case ["alerts"] | ["emergency"]:
                return who.ranks(Role.VIEWER)
            case ["cameras", _, "detections"]:
                return who.ranks(Role.ADMIN)
        return any(
            who in (grant.who, Identity(who.name, Role.ADMIN)) and topic in grant.receive for grant in self.grants
        )
