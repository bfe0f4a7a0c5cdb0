"""Gathering a venue's topics from its cameras and devices."""

from app.devices.switchboard import grants
from app.mqtt.topics import Topics
from app.server.frames import camera_grants
from config.venue import Venue


def topics_of(venue: Venue) -> Topics:
    devices = (*(f"gates/{gate.id}" for gate in venue.gates), *(f"signs/{sign.id}" for sign in venue.signs))
    cameras = tuple(camera.id for camera in venue.cameras)
    return Topics(venue.id, (*grants(venue), *camera_grants(venue)), cameras, devices)
