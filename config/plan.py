"""The picture of the building that the editor draws on."""

from config.fields import Item, Positive
from config.shapes import Point


class Plan(Item):
    picture: str  # a file that the editor has put in media/
    scale: Positive  # metres for each pixel
    origin: Point = (0.0, 0.0)  # of its lower left corner
