"""`crowdward`, with faults that only this process feels. The first argument is a file of JSON that sets them."""

import json
import sys
import threading
import time
from pathlib import Path

from app.cli import main
from app.server import service, vitals
from control.rules import FRESH
from prediction.forecaster import Forecaster

SWITCHES = Path(sys.argv.pop(1))
faults, true_time, true_forecast = {}, time.time, Forecaster.forecast


def follow():
    while True:
        faults.update(json.loads(SWITCHES.read_text()))
        time.sleep(0.1)


def forecast(self, *arguments, **options):
    if faults.get("forecast_hangs") and faults.setdefault("victim", self) is self:
        threading.Event().wait()
    return true_forecast(self, *arguments, **options)


time.time, Forecaster.forecast = lambda: true_time() + faults.get("clock", 0), forecast
service.FORECAST_PATIENCE, service.BROKER_PATIENCE = FRESH + 3, 6.0
service.LOG_EVERY = vitals.LOG_EVERY = 2.0
threading.Thread(target=follow, daemon=True).start()
main()
