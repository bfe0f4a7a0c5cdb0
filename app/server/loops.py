"""All that is built for one version of the venue. A save replaces it whole; the desk stays."""

from functools import partial

from app.cluster.joining import join
from app.server.desk import Desk
from app.server.intake import Intake
from app.server.metrics import Metrics
from app.server.quick_loop import QuickLoop
from app.server.slow_loop import SlowLoop
from app.server.workers import Workers
from config.venue import Venue
from detection.scene import Scene
from prediction.scorecard import Scorecard
from prediction.site import Site


class Loops:
    def __init__(self, venue: Venue, metrics: Metrics, scheduler: str | None = None) -> None:
        """Whatever takes long or can refuse the venue happens here, while the loops before these still run."""
        self.venue, self._metrics, self._scheduler = venue, metrics, scheduler
        self.scene, self._site, self.workers = Scene(venue), Site(venue), Workers(metrics)

    def start(self, desk: Desk, before: "Loops | None" = None, afresh: bool = False) -> None:
        """The desk has this venue by now, and the tick `before` has ended. `afresh` keeps nothing that was learnt."""
        venue, scene, workers, metrics = self.venue, self.scene, self.workers, self._metrics
        self._cluster = join(self._scheduler, venue, partial(desk.trouble, "cluster"))
        self.slow = SlowLoop(self._site, Scorecard(venue), desk, workers, self._cluster)
        self.intake = Intake(venue, scene, desk, workers, metrics)
        self.quick = QuickLoop(venue, self._site, scene, self.intake, self.slow, desk, workers, metrics)
        if before is not None:
            scene.inherit(before.scene)
            self.intake.frames.inherit(before.intake.frames)
            self.quick.inherit(before.quick)
            if not afresh:
                self.slow.inherit(before.slow)
        desk.link.start(self.intake.message)
        self.quick.start()

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()
        self.workers.close()
        self.slow.close()
