"""Prometheus metrics. They need no token, so they tell of the server's work and nothing of the crowd."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

BUCKETS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 15)  # s


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "crowdward", registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "crowdward", registry=registry)

        self.seconds = Histogram(
            "step_seconds", "Wall time of each loop's step", ["step"], "crowdward", registry=registry, buckets=BUCKETS
        )
        self.errors = counter("step_errors", "Steps that ended in an error", "step")
        self.frames = counter("frames", "Camera frames: accepted, refused, or dropped for a newer one", "outcome")
        for outcome in ("accepted", "refused", "dropped"):  # a series that starts at its first count hides that count
            self.frames.labels(outcome)
        self.refused = counter("messages_refused", "MQTT messages other than frames that could not be used")
        self.sent = counter("commands_sent", "Commands published, repeats included")
        self.replaced = counter("parts_replaced", "Times that a watchdog has replaced a part that hung", "part")
        self.checks = gauge("ready", "Each of the readiness checks", "check")
        self.forecast_age = gauge("forecast_age_seconds", "Age of the crowd behind the latest forecast")
        self.forecast_members = gauge("forecast_members", "Members of the latest forecast")
        self.forecast_horizon = gauge("forecast_horizon_seconds", "How far the latest forecast looks ahead")
        self.forecast_shed = gauge("forecast_shed", "1 if the machine cannot keep up, so that those two are cut")
        self.cameras_lost = gauge("cameras_lost", "Cameras that are not live")
        self.devices_failed = gauge("devices_failed", "Devices that are unconfirmed, silent, faulty or worked by hand")
        self.viewers = gauge("viewers", "Open WebSockets")
