"""The venue editor as a person uses it, and a place for them to draw: a plan, a video, and what is really there."""

import io
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from config.loading import load_venue
from tests.app.browsing import Visit
from tests.detection.scenes import SIZE, Lens, box, walkers

MARGIN = 28  # px that a canvas leaves round what it shows
PAPER = 2.0  # m round the floor on a plan
DETAIL = 40  # pixels per metre of a plan


@dataclass
class Place:
    floor: list
    exit: list
    zone: list
    gate: list
    pairs: list  # of a pixel and a floor point
    video: Path
    size: tuple
    crowd: int  # people who are in view at once, at some time

    @property
    def bounds(self):
        return np.add(shapely.Polygon(self.floor).bounds, [-PAPER, -PAPER, PAPER, PAPER])

    def plan(self):
        """As a PNG, with the walls, the exit, and a post at each pair."""
        left, bottom, right, top = self.bounds
        picture = Image.new("RGB", (round((right - left) * DETAIL), round((top - bottom) * DETAIL)), "white")
        pen = ImageDraw.Draw(picture)

        def on_paper(points):
            return [((x - left) * DETAIL, (top - y) * DETAIL) for x, y in points]

        pen.polygon(on_paper(self.exit), "#ddd")
        pen.line(on_paper([*self.floor, self.floor[0]]), "black", 8)
        for x, y in on_paper(floor for _, floor in self.pairs):
            pen.ellipse([x - 6, y - 6, x + 6, y + 6], "black")
        pen.text((PAPER * DETAIL, picture.height - 60), "GROUND FLOOR", "black", font_size=28)
        picture.save(content := io.BytesIO(), "PNG")
        return content.getvalue()


def place(folder):
    """A rendered hall; or the PETS 2009 crossroads, if CROWDWARD_PETS names a folder with its video and venue.yaml."""
    if pets := os.environ.get("CROWDWARD_PETS"):
        venue = load_venue(Path(pets, "venue.yaml"))
        floor, way_out, zone = (
            shape.exterior.coords[:-1] for shape in (venue.walkable, venue.exits[0].area, venue.zones[0].area)
        )
        pairs = [(pair.pixel, pair.floor) for pair in venue.cameras[0].calibration]
        return Place(floor, way_out, zone, [floor[1], (6, -12.3)], pairs, Path(venue.cameras[0].source), (768, 576), 5)
    lens = Lens()
    video = lens.film(folder / "hall.avi", [walkers(time) for time in np.arange(-1.5, 8, 0.1)])
    pairs = [(lens.pixel(*xy)[0], xy) for xy in [*box(1, 1, 11, 11), (6, 3), (4, 8)]]
    return Place(box(0, 0, 20, 12), box(19, 4, 20, 8), box(3, 2, 10, 10), [(14, 0), (14, 12)], pairs, video, SIZE, 3)


class Editing(Visit):
    """`bounds` are those of what the plan shows, in the caller's metres."""

    bounds = None

    def step(self, name):
        self.go_to(name)
        expect(self.page.locator("[aria-current=step]")).to_contain_text(name)

    def upload(self, label, name, content):
        self.page.get_by_label(label).set_input_files({"name": name, "mimeType": "x/y", "buffer": content})

    def type(self, label, value):
        field = self.page.get_by_label(label, exact=True)
        field.fill(str(value))
        field.press("Enter")

    def click(self, *points):
        for point in points:
            self.page.mouse.click(*self._on_screen("drawing", self.bounds, point))

    def drag(self, start, end):
        self._drag(*(self._on_screen("drawing", self.bounds, point) for point in (start, end)))

    def click_picture(self, pixel, size):
        self.page.mouse.click(*self._in_picture(pixel, size))

    def drag_picture(self, start, end, size):
        self._drag(self._in_picture(start, size), self._in_picture(end, size))

    def save(self, answer="Save and apply"):
        expect(self.problems).to_contain_text("None.")
        self.press("Save")
        self.press(answer)
        expect(self.page.get_by_role("button", name="Saved")).to_be_visible()

    def look(self):
        """No barriers here; and on to the other theme for the next look."""
        assert self.barriers() == []
        self.page.get_by_text("Dark or light").dispatch_event("click")

    @property
    def guide(self):
        return self.page.locator("#guide")

    @property
    def problems(self):
        return self.page.locator("#problems")

    def _drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=2)
        mouse.up()

    def _in_picture(self, pixel, size):
        return self._on_screen("picture", (0, -size[1], size[0], 0), (pixel[0], -pixel[1]))

    def _on_screen(self, canvas, bounds, point):
        frame, (low, high) = self.page.locator(f"#{canvas}").bounding_box(), np.reshape(bounds, (2, 2))
        size = np.array([frame["width"], frame["height"]])
        scale = ((size - 2 * MARGIN) / (high - low)).min()
        return ([frame["x"], frame["y"]] + size / 2 + (point - (low + high) / 2) * scale * (1, -1)).tolist()
