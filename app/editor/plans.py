"""An uploaded plan as a picture that any browser shows, or a CAD drawing as the keys of a venue."""

from pathlib import Path
from typing import Any

from PIL import Image, ImageOps, UnidentifiedImageError

from config.drawing.dxf import read_dxf
from config.drawing.plan import roles_of, venue_keys
from config.errors import InputError

MOST_PIXELS = 100_000_000
MOST_PAGES = 500
LONGEST_SIDE = 5000  # pixels, of the picture that is kept


def draw_plan(upload: Path, page: int, out: Path) -> int:
    """Write a PNG or JPEG, or one page of a PDF, as an upright PNG on white. Returns how many pages there are."""
    with upload.open("rb") as file:
        is_pdf = b"%PDF-" in file.read(1024)
    picture, pages = _page(upload, page) if is_pdf else (_picture(upload), 1)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture)
    paper.save(out, "PNG", compress_level=3)
    return pages


def _picture(upload: Path) -> Image.Image:
    Image.MAX_IMAGE_PIXELS = None  # checked here, with a message of its own
    try:
        picture = Image.open(upload, formats=["PNG", "JPEG"])
        if picture.width * picture.height > MOST_PIXELS:
            raise InputError(
                f"the picture is {picture.width} x {picture.height} pixels, and the limit is {MOST_PIXELS:,} in all"
            )
        upright = ImageOps.exif_transpose(picture)
        if upright.mode == "I;16":  # a scan in 16 bits, which converting would cut off at 255
            upright = upright.point(lambda grey: grey / 256)
        return upright.convert("RGBA")
    except UnidentifiedImageError:
        raise InputError("the file is not a PNG, JPEG or PDF") from None
    except (OSError, SyntaxError):
        raise InputError("the picture is damaged or cut short") from None


def _page(upload: Path, number: int) -> tuple[Image.Image, int]:
    import pypdfium2

    try:
        pages = pypdfium2.PdfDocument(upload)
        if len(pages) > MOST_PAGES:
            raise InputError(f"the PDF has {len(pages)} pages, and the limit is {MOST_PAGES}: print the plan's alone")
        if number > len(pages):
            raise InputError(f"the PDF has no page {number}: its last is {len(pages)}")
        page = pages[number - 1]
        return page.render(LONGEST_SIDE / max(page.get_size())).to_pil().convert("RGBA"), len(pages)
    except pypdfium2.PdfiumError:
        raise InputError("the PDF is damaged, or locked by a password") from None


def read_drawing(upload: Path, unit: str | None, gap: float, chosen: dict[str, list[str]]) -> dict[str, Any]:
    """Each layer's role, and the venue's keys or else why there are none, so that other roles can be tried."""
    try:
        layers = read_dxf(upload, unit)
    except InputError as error:
        raise InputError(_in_words(str(error).removeprefix(f"{upload}: "))) from None
    roles = {name: role for role, names in chosen.items() for name in names if name in layers} or roles_of(layers, {})
    listed = [{"name": name, "lines": len(layer.lines), "role": roles.get(name)} for name, layer in layers.items()]
    try:
        return {"layers": listed, "keys": venue_keys(layers, roles, gap), "problem": None}
    except InputError as error:
        return {"layers": listed, "keys": None, "problem": _in_words(str(error))}


def _in_words(fault: str) -> str:
    """The command line's options are fields of a form here."""
    return "the drawing " + fault.replace("--", "the ")
