"""The journal's entries as people read them."""

from collections.abc import Mapping
from typing import Any

from control.controller import Entry
from control.states import State

SENTENCES = {
    "start": "The server started",
    "gap": "{entries} entries before this were lost, while the disk refused them",
    "venue": "Venue version {version} is in force",
    "release": "Released {kind} {device}",
    "approval": "Approved proposal {proposal}",
    "rejection": "Rejected proposal {proposal}",
    "acknowledgement": "Acknowledged alert {alert}: {message}",
    "shelving": "Shelved alert {alert}: {message}",
    "unshelving": "Took alert {alert} off the shelf: {message}",
    "report": "Reported alert {alert}: {message}",
    "withdrawal": "Closed report {alert}",
    "shift": "Shifted {event} by {shift:g} s",
    "sign_in": "Signed in as {role}",
    "issue": "Issued a {what} to {name} as {role}",
    "revocation": "Revoked the access of {name}",
    "hold": "Put a period on hold {hold}",
    "lift": "Lifted hold {hold}",
    "export": "Exported the {what}",
}
SWITCHES = {
    "emergency": ("Reset the emergency", "Declared an emergency"),
    "pause": ("Resumed automation", "Paused automation"),
    "panel": ("The fire panel reported no emergency", "The fire panel reported an emergency"),
}


def setting(data: Mapping[str, Any]) -> str:
    """A device and its state, from a command or a change."""
    return f"{data['kind']} {data['device']}: {State(data['state'], data.get('rate'), data.get('target'))}"


def describe(entry: Entry) -> str:
    """Without who did it, which is the entry's `by`."""
    data = entry.data
    match entry.kind:
        case "alert":
            step = "Cleared" if not data["open"] else data["level"].capitalize()
            marks = [mark for mark in ("acknowledged", "shelved") if data["open"] and data.get(mark)]
            return f"{step}{''.join(f', {mark}' for mark in marks)}: {data['message']}"
        case "command":
            return f"Commanded {setting(data)}"
        case "confirmation":
            return f"Confirmed by {setting(data)}"
        case "adoption":
            return f"Found {setting(data)}"
        case "proposal":
            return f"Proposed {'; '.join(map(setting, data['changes']))}"
        case "order":
            text = f"Ordered {setting(data)}"
        case kind if kind in SWITCHES:
            text = SWITCHES[kind][data["active"]]
        case kind if kind in SENTENCES:
            text = SENTENCES[kind].format_map(data)
        case kind:
            return f"{kind.capitalize()}: {', '.join(f'{key} {value}' for key, value in data.items() if key != 'by')}"
    return f"{text}: {data['reason']}" if data.get("reason") else text


def author(entry: Entry) -> str | None:
    """A confirmation repeats its command's `by`, but is the device's doing."""
    by: str | None = None if entry.kind == "confirmation" else entry.data.get("by")
    return by
