"""Carries a photo's metadata over to its restored pixels.

EXIF is patched where it lies: libraries that write it afresh move maker notes, which breaks their
offsets, and replace accented letters.
"""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image
from PIL.ExifTags import IFD, Base

EXIF_PREFIX = b"Exif\0\0"
# What Pillow raises on damaged tags, which must not cost the photo.
BAD_EXIF = (
    SyntaxError,
    TypeError,
    ValueError,
    LookupError,
    AttributeError,
    OverflowError,
    OSError,
    struct.error,
)
_PHOTOSHOP, _IPTC_RESOURCE = b"Photoshop 3.0\0", b"8BIM\4\4"
# The tags of a TIFF's first directory that describe the photo rather than the layout of its pixels.
_DESCRIPTIVE = (
    Base.ImageDescription,
    Base.Make,
    Base.Model,
    Base.Software,
    Base.DateTime,
    Base.Artist,
    Base.Copyright,
)
_GROUPS = (IFD.Exif, IFD.GPSInfo)
# What XMP says about pixels and attachments that the result no longer has.
_STALE_XMP = (
    rb"tiff:(?:Orientation|ImageWidth|ImageLength)|exif:Pixel[XY]Dimension|x[am]p:Thumbnails"
    rb"|G?Container:Directory|(?:hdrgm|GDepth|GImage):\w+|G?Camera:(?:MotionPhoto|MicroVideo)\w*"
    rb"|xmpNote:HasExtendedXMP"
)


@dataclass(frozen=True)
class Metadata:
    icc: bytes = b""
    colour_chunks: tuple[tuple[bytes, bytes], ...] = ()  # colour that only PNG can state: gAMA, cHRM, cICP
    dpi: tuple[float, float] | None = None
    exif: bytes = b""  # a TIFF structure, without JPEG's prefix
    xmp: bytes = b""
    iptc: bytes = b""
    text_chunks: tuple[tuple[bytes, bytes], ...] = ()  # PNG's captions

    def stripped(self) -> "Metadata":
        """Only what is needed to show the picture correctly."""
        return Metadata(self.icc, self.colour_chunks, self.dpi)


def byte_order(tiff: bytes | bytearray) -> str:
    return "<" if tiff[:2] == b"II" else ">"


def read_offset(tiff: bytes | bytearray, position: int) -> int:
    return struct.unpack_from(byte_order(tiff) + "I", tiff, position)[0]


def directory(tiff: bytes | bytearray, offset: int) -> tuple[dict[int, int], int]:
    """Where each tag's 12-byte entry lies, and where the link to the next directory does."""
    short = struct.Struct(byte_order(tiff) + "H")
    link = offset + 2 + 12 * short.unpack_from(tiff, offset)[0]
    return {short.unpack_from(tiff, entry)[0]: entry for entry in range(offset + 2, link, 12)}, link


def upright_exif(exif: bytes, width: int, height: int) -> bytes:
    """EXIF for pixels that have been turned upright: orientation 1, their size, and no thumbnail."""
    tiff = bytearray(exif.removeprefix(EXIF_PREFIX))
    order = byte_order(tiff)
    try:
        main, link = directory(tiff, read_offset(tiff, 4))
    except struct.error:
        return b""
    if Base.Orientation in main:
        struct.pack_into(order + "HIHH", tiff, main[Base.Orientation] + 2, 3, 1, 1, 0)
    with suppress(KeyError, struct.error):
        camera, _ = directory(tiff, read_offset(tiff, main[IFD.Exif] + 8))
        for tag, side in ((Base.ExifImageWidth, width), (Base.ExifImageHeight, height)):
            struct.pack_into(order + "HII", tiff, camera[tag] + 2, 4, 1, side)
    with suppress(KeyError, struct.error):
        if offset := read_offset(tiff, link):
            tiff[link : link + 4] = bytes(4)
            thumbnail, _ = directory(tiff, offset)
            start, size = (
                read_offset(tiff, thumbnail[tag] + 8) for tag in (Base.JpegIFOffset, Base.JpegIFByteCount)
            )
            if tiff.startswith(b"\xff\xd8", start):
                tiff[start : start + size] = bytes(size) if start + size < len(tiff) else b""
    return bytes(tiff)


def exif_orientation(exif: bytes) -> int:
    tags = Image.Exif()
    with suppress(*BAD_EXIF):
        tags.load(exif)
        if tags.get(Base.Orientation) in range(1, 9):
            return int(tags[Base.Orientation])
    return 1


def portable_exif(source: Image.Exif | bytes, order: str = "<", offset: int = 8) -> bytes:
    """Written afresh, for `offset` in a file, from the tags that stay true there. Empty if there are none."""
    tags = Image.Exif()
    tags.endian = order
    with suppress(*BAD_EXIF):
        if isinstance(source, bytes):
            content, source = source, Image.Exif()
            source.load(content)
        for tag in filter(source.__contains__, (*_DESCRIPTIVE, *_GROUPS)):
            with suppress(*BAD_EXIF):  # a damaged one does not cost the others
                if kept := _group(source, tag) if tag in _GROUPS else _as_stored(source[tag]):
                    tags[tag] = kept
        if tags:
            return tags.tobytes(offset).removeprefix(EXIF_PREFIX)
    return b""


def _group(source: Image.Exif, group: int) -> dict[int, object]:
    values = source.get_ifd(group).items()
    return {tag: _as_stored(value) for tag, value in values if tag not in (IFD.Interop, IFD.MakerNote)}


def _as_stored(value: object) -> object:
    """Pillow reads text as Latin-1 but writes it as ASCII; bytes pass through unchanged."""
    return value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value


def current_xmp(xmp: bytes) -> bytes:
    """Captions, ratings and keywords stay."""
    attribute = rb"""\s(?:%b)\s*=\s*(?:"[^"]*"|'[^']*')""" % _STALE_XMP
    element = rb"<(%b)\b[^<>]*?(?:/>|>.*?(?:</\1>|\Z))" % _STALE_XMP
    return re.sub(attribute + b"|" + element, b"", xmp, flags=re.DOTALL)


def iptc_records(block: bytes) -> bytes:
    """A JPEG wraps them in Photoshop's resources, among which is another thumbnail."""
    if not block.startswith(_PHOTOSHOP):
        return block
    _, _, resource = block.partition(_IPTC_RESOURCE)
    start = (resource[0] | 1) + 5 if resource else 0  # past a name of even length and the size
    return resource[start : start + int.from_bytes(resource[start - 4 : start])]


def photoshop_block(iptc: bytes) -> bytes:
    return _PHOTOSHOP + _IPTC_RESOURCE + bytes(2) + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)
