"""Opens a file and learns what can be known without decoding it."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyvips
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.ExifTags import Base

from restore.errors import RestoreError
from restore.images import formats
from restore.images.containers import PNG_TEXT, PNG_XMP, png_chunks
from restore.images.formats import AVIF, BMP, HEIC, JPEG, MAX_PIXELS, PNG, TIFF, WEBP, Format
from restore.images.metadata import (
    BAD_EXIF,
    Metadata,
    byte_order,
    exif_orientation,
    iptc_records,
    portable_exif,
)

_HEAD = 1 << 20  # bytes that are searched for what libvips does not report
_DTYPES = {"uchar": "uint8", "ushort": "uint16", "float": "float32", "double": "float32"}
_ATTACHMENTS = rb"(?s)\xff\xe2..MPF\0|:MotionPhoto|:MicroVideo|:aux:hdrgainmap"
_FIELDS = (
    "icc-profile-data",
    "exif-data",
    "xmp-data",
    "iptc-data",
    "orientation",
    "resolution-unit",
    "n-pages",
)
_NOT_RGB = {"cmyk": "CMYK", "lab": "Lab", "labs": "Lab", "labq": "Lab"}


class NotAnImage(RestoreError):
    """A file of another kind, as opposed to an image that is damaged."""


@dataclass(frozen=True)
class Header:
    """What is known of a file without decoding it."""

    path: Path
    format: Format
    width: int
    height: int
    dtype: str = "uint8"
    is_grey: bool = False
    has_alpha: bool = False
    is_lossy: bool = False
    orientation: int = 1  # as the file states it
    metadata: Metadata = Metadata()  # noqa: RUF009
    converted_from: str | None = None  # the colour space, if it is neither grey nor RGB
    left_out: tuple[str, ...] = ()  # sentences on the parts of the file that are not read


def read_header(path: Path, max_pixels: int = MAX_PIXELS) -> Header:
    with explain_read_errors(path):
        return open_photo(path, max_pixels)[0]


@contextmanager
def explain_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pyvips.Error, OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise RestoreError(f"{path.name} cannot be read: {error.strerror}.") from error
        raise RestoreError(
            f"{path.name} is damaged, cut short or encoded in a way that cannot be read."
        ) from error


def open_photo(path: Path, max_pixels: int) -> tuple[Header, pyvips.Image | Image.Image]:
    if path.exists() and not path.is_file():
        raise NotAnImage(f"{path.name} is not an ordinary file.")
    with path.open("rb") as file:
        head = file.read(_HEAD)
    format = formats.identify(head)
    tiff_exif, is_preview = _tiff_tags(path, head) if format == TIFF else (b"", False)
    if is_preview or (format in (None, TIFF) and _is_raw(path, head)):
        raise NotAnImage(
            f"{path.name} is a camera raw file. Export it from your raw developer as a 16-bit TIFF or a JPEG."
        )
    if format is None:
        *others, last = (format.label for format in formats.READABLE)
        raise NotAnImage(f"{path.name} is not an image in {', '.join(others)} or {last} format.")
    if format == BMP:
        image = BmpImageFile(path)  # Image.open would apply a size limit of its own
        header = Header(
            path,
            format,
            *image.size,
            is_grey=image.mode in ("1", "L"),
            has_alpha=image.has_transparency_data,
            metadata=Metadata(dpi=image.info.get("dpi")),
        )
    else:
        # A source, because libvips takes brackets in a file name for options.
        load = getattr(pyvips.Image, f"{'heif' if format in (AVIF, HEIC) else format.name}load_source")
        image = load(pyvips.Source.new_from_file(os.fsencode(path)), access="sequential", fail_on="error")
        header = _describe(path, format, image, head, tiff_exif)
    if header.width * header.height > max_pixels:
        raise RestoreError(
            f"{path.name} has {header.width}x{header.height} pixels, over the limit of "
            f"{max_pixels / 1e6:g} megapixels. Crop it or scale it down."
        )
    return header, image


def _tiff_tags(path: Path, head: bytes) -> tuple[bytes, bool]:
    """Its EXIF, which libvips does not read, and whether its first picture is only a raw file's preview."""
    tags = Image.Exif()
    tags.endian, tags.bigtiff = byte_order(head), b"+" in head[2:4]
    (offset,) = struct.unpack_from(tags.endian + ("8xQ" if tags.bigtiff else "4xI"), head)
    with path.open("rb") as file, suppress(*BAD_EXIF):  # Pillow reads a value only when it is asked for
        tags.load_from_fp(file, offset)
        is_preview = Base.DNGVersion in tags or (Base.SubIFDs in tags and tags.get(Base.NewSubfileType) == 1)
        return portable_exif(tags), is_preview
    return b"", False


def _is_raw(path: Path, head: bytes) -> bool:
    return bool(
        formats.RAW_SUFFIX.fullmatch(path.suffix) or re.match(rb"(?s)II\*\0....CR|....ftypcrx|FUJIFILM", head)
    )


def _describe(path: Path, format: Format, image: pyvips.Image, head: bytes, tiff_exif: bytes) -> Header:
    fields = {name: image.get(name) for name in _FIELDS if image.get_typeof(name)}
    space = _NOT_RGB.get(image.interpretation)
    colours = 4 if space == "CMYK" else 3 if image.bands > 2 else 1
    if image.bands > colours + 1 or not (space or image.format in _DTYPES):
        raise RestoreError(
            f"{path.name} has {image.bands} channel(s) of type {image.format}. "
            "Export it as grey or RGB with 8 or 16 bits."
        )
    all_chunks = list(png_chunks(path)) if format == PNG else []
    chunks = dict(all_chunks)
    icc, colour_chunks = (b"", ()) if space else _colour(fields, format, head, chunks)
    dpi = (image.xres * 25.4, image.yres * 25.4) if "resolution-unit" in fields or b"pHYs" in chunks else None
    exif = chunks.get(b"eXIf") or fields.get("exif-data") or tiff_exif
    # libvips misses a PNG's EXIF if it follows the pixels, where ImageMagick puts it.
    orientation = exif_orientation(exif) if format == PNG else fields.get("orientation", 1)
    texts = [chunk for chunk in all_chunks if chunk[0] in PNG_TEXT]
    xmp = next((text.removeprefix(PNG_XMP) for _, text in texts if text.startswith(PNG_XMP)), b"")
    metadata = Metadata(
        icc,
        colour_chunks,
        (dpi[1], dpi[0]) if dpi and orientation > 4 else dpi,
        exif,
        fields.get("xmp-data", xmp),
        iptc_records(fields.get("iptc-data", b"")),
        tuple(chunk for chunk in texts if not chunk[1].startswith(b"XML:com.adobe.xmp")),
    )
    return Header(
        path,
        format,
        image.width,
        image.height,
        dtype=_DTYPES.get(image.format, "uint16"),
        is_grey=colours == 1 or (format == AVIF and _is_grey_avif(head)),
        has_alpha=image.bands > colours,
        is_lossy=format.lossy and not (format == WEBP and b"VP8L" in head),
        orientation=orientation,
        metadata=metadata,
        converted_from=space,
        left_out=_left_out(fields, format, head, chunks),
    )


def _is_grey_avif(head: bytes) -> bool:
    """libvips widens these to RGB. Each coded plane, alpha too, has a record with a monochrome bit."""
    records = re.findall(rb"(?s)av1C\x81.(.)", head)
    return bool(records) and all(ord(flags) & 0x10 for flags in records)


def _left_out(fields: dict, format: Format, head: bytes, chunks: dict[bytes, bytes]) -> tuple[str, ...]:
    frames = int.from_bytes(chunks[b"acTL"][:4]) if b"acTL" in chunks else fields.get("n-pages", 1)
    if frames > 1:
        return (f"The file has {frames} frames or pages; the result holds only the first.",)
    if format in (AVIF, HEIC) and head[8:12] in (b"avis", b"msf1", b"hevc"):
        return ("The file is an animation; the result holds only its first frame.",)
    if format in (JPEG, AVIF, HEIC) and re.search(_ATTACHMENTS, head):
        return ("The result holds the main picture, without the file's HDR map, second view or video.",)
    return ()


def _colour(
    fields: dict, format: Format, head: bytes, chunks: dict[bytes, bytes]
) -> tuple[bytes, tuple[tuple[bytes, bytes], ...]]:
    """The ICC profile, and the PNG chunks that say what the file says about colour by other means."""
    icc = fields.get("icc-profile-data", b"")
    coded = re.search(rb"(?s)colrnclx\0(.)\0(.)", head) if format in (AVIF, HEIC) and not icc else None
    if coded:
        primaries, transfer = ord(coded[1]), ord(coded[2])  # numbered by ITU-T H.273
        is_ordinary_curve = transfer in (1, 2, 6, 13)
        if primaries == 12 and is_ordinary_curve:
            return pyvips.Image.profile_load("p3"), ()
        if primaries not in (1, 2, 5, 6) or not is_ordinary_curve:
            return b"", ((b"cICP", bytes((primaries, transfer, 0, 1))),)
    kinds = (b"cICP",) if icc else (b"cICP", b"sRGB", b"gAMA", b"cHRM")
    return icc, tuple((kind, chunks[kind]) for kind in kinds if kind in chunks)
