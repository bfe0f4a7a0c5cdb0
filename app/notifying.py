"""Alerts and proposals to phones and webhooks, through apprise. Each address has a thread of its own."""

import logging
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from config.errors import InputError
from config.settings import Settings
from control.controller import Entry

log = logging.getLogger(__name__)

BACKLOG = 50  # notices kept for a service that is down; the oldest go first
RETRIES = (2.0, 3.0, 5.0, 10.0)  # s before each further try
PROPOSALS_EVERY = 30.0  # s, at the most
TYPES = {"warning": "warning", "critical": "failure"}  # apprise's words


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    type: str


class Channel:
    """One address. It is never logged, as it holds the service's token."""

    def __init__(self, url: str, name: str) -> None:
        import apprise

        logging.getLogger("apprise").disabled = True  # it quotes addresses
        self.name, self.failing = name, False
        self._service = apprise.Apprise(asset=apprise.AppriseAsset(app_id="crowdward", async_mode=False))
        if not self._service.add(url):
            raise InputError(
                f"{name} is no address that apprise knows, such as ntfys://host/topic or jsons://host/path"
            )
        self._waiting: deque[Notice] = deque(maxlen=BACKLOG)
        self._changed, self._closing = threading.Condition(), False
        threading.Thread(target=self._run, name="notify", daemon=True).start()

    def put(self, notice: Notice) -> None:
        with self._changed:
            self._waiting.append(notice)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if self._closing:
                    return
                notice = self._waiting.popleft()
            for pause in (0.0, *RETRIES):
                with self._changed:
                    if self._changed.wait_for(lambda: self._closing, pause):
                        return
                sent = self._service.notify(notice.body, notice.title, notice.type, body_format="text")
                self.failing = not sent
                if sent:
                    break
                log.warning("A notification to %s has failed", self.name)


class Notifier:
    def __init__(self, settings: Settings, venue_name: str = "") -> None:
        self._mark, self.venue_name = "REHEARSAL " if settings.rehearsal else "", venue_name
        self._everyone, self._seniors = (
            [Channel(url, f"--{option} number {n}") for n, url in enumerate(urls.get_secret_value().split(), 1)]
            for option, urls in (("notify", settings.notify), ("escalate", settings.escalate))
        )
        self._called: dict[int, float] = {}  # for each alert that was sent, which call of it
        self._crowded: set[str] = set()  # zones with a measured alert
        self._proposed = -PROPOSALS_EVERY

    def take(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        for alert in (entry.data for entry in entries if entry.kind == "alert" and entry.data["kind"] == "density"):
            (self._crowded.add if alert["open"] else self._crowded.discard)(alert["zone"])
        for entry in entries:
            if entry.kind == "alert":
                self._alert(entry.data)
            elif entry.kind == "proposal" and entry.time - self._proposed >= PROPOSALS_EVERY:
                self._proposed = entry.time
                self._send(self._everyone, "a proposal waits for approval", entry.data["reason"], "warning")

    def trouble(self) -> str | None:
        failing = [channel.name for channel in self._everyone + self._seniors if channel.failing]
        return f"Notifications do not get through to {', '.join(failing)}" if failing else None

    def close(self) -> None:
        for channel in self._everyone + self._seniors:
            channel.close()

    def _alert(self, alert: dict[str, Any]) -> None:
        channels = self._everyone + (self._seniors if alert["escalation"] else [])
        if not alert["open"]:
            came_true = alert["kind"] == "forecast" and alert["zone"] in self._crowded  # which is no all-clear
            if self._called.pop(alert["id"], None) is not None and not came_true:
                self._send(channels, "cleared", alert["message"], "success")
        elif not (alert["shelved"] or alert["acknowledged"]) and self._called.get(alert["id"]) != alert["called"]:
            self._called[alert["id"]] = alert["called"]
            soon = f", in about {max(0, alert['due'] - alert['called']):.0f} s" if alert["due"] else ""
            body = alert["message"] + soon + (f". {alert['advice']}" if alert["advice"] else "")
            title = alert["level"] + (f", call {alert['escalation'] + 1}" if alert["escalation"] else "")
            self._send(channels, title, body, TYPES[alert["level"]])

    def _send(self, channels: list[Channel], title: str, body: str, kind: str) -> None:
        for channel in channels:
            channel.put(Notice(f"{self._mark}{self.venue_name}: {title}", body, kind))
