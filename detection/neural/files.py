"""Finding a network's files: a file, a folder, or a name on the Hugging Face hub."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from config.camera import HUB_NAME
from config.errors import InputError

USUAL = ("onnx/model.onnx", "model.onnx")
NOTES = ("config.json", "preprocessor_config.json")


@dataclass(frozen=True)
class Files:
    model: Path
    notes: dict[str, Any]  # what the files in NOTES say, where there are any


def find_files(model: str, file: str | None) -> Files:
    place = Path(model)
    if not place.exists():
        if not HUB_NAME.fullmatch(model) or place.suffix == ".onnx":
            raise InputError(f'{model}: is no file or folder, nor a name on the model hub, like "owner/model"')
        place = _download(model, file)
    if place.is_file():
        place, file = place.parent, place.name
    found = [place / name for name in ([file] if file else USUAL) if (place / name).is_file()]
    found = found or ([] if file else sorted(place.glob("*.onnx")))
    if not found:
        raise InputError(
            f'{model}: has no {file or "ONNX model"}; name the right "file", or export the model to ONNX '
            "and give that folder"
        )
    if len(found) > 1 and found[0].name != "model.onnx":
        raise InputError(f'{model}: holds {", ".join(each.name for each in found)}; choose one as "file"')
    notes: dict[str, Any] = {}
    for path in (place / name for name in NOTES):
        try:
            notes |= json.loads(path.read_bytes()) if path.is_file() else {}
        except (OSError, ValueError, TypeError):
            raise InputError(f"{path}: is not a JSON object that can be read") from None
    return Files(found[0], notes)


def _download(name: str, file: str | None) -> Path:
    """A model that has been fetched once is used as it is, so a venue needs no internet and no model changes unseen."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    wanted = [file] if file else list(USUAL)
    for each in wanted:
        if isinstance(path := try_to_load_from_cache(name, each), str):
            return Path(path).parents[each.count("/")]
    for each in (*NOTES, *wanted):  # the notes first, so that a cached model has them
        try:
            path = hf_hub_download(name, each)
        except Exception:  # the hub's client raises its own errors, its transport's and the system's
            continue
        if each in wanted:
            return Path(path).parents[each.count("/")]
    raise InputError(
        f"{name}: is no folder here, and the model hub gave no {' or '.join(wanted)} of that name; check the name, "
        'the "file" and the connection, or export the model to ONNX and give that folder'
    )
