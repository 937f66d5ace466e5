"""Removes an AVIF file's metadata. Its boxes are those of ISO/IEC 14496-12 and 23008-12.

The file points into itself by offsets, so nothing may move: what is dropped becomes zeros.
"""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import NamedTuple

# The boxes that are kept, by the box that holds them. Orientation is in irot and imir.
_KEPT = {
    holder: {name.encode() for name in names.split()}
    for holder, names in {
        b"file": "ftyp meta moov mdat",
        b"meta": "hdlr dinf pitm iloc iinf iref iprp idat grpl",
        b"iprp": "ipco ipma",
        b"ipco": "av1C a1op a1lx lsel ispe pixi pasp clap irot imir auxC colr clli mdcv cclv amve",
        b"moov": "mvhd trak",
        b"trak": "tkhd tref edts mdia",
        b"mdia": "mdhd hdlr minf",
        b"minf": "vmhd dinf stbl",
        b"stbl": "stsd stts ctts cslg stss sdtp stsc stsz stco co64 sgpd sbgp",
    }.items()
}
_PICTURE_ITEMS = (b"av01", b"grid", b"iovl", b"iden", b"tmap", b"sato")
_PICTURE_TRACKS = (b"pict", b"vide", b"auxv")
_STOCK_NAMES = (b"Color\0", b"Alpha\0")
_TABLES = (b"stco", b"co64", b"stsc", b"stsz")


class _Box(NamedTuple):
    kind: bytes
    header: int
    start: int
    """Of its contents."""
    end: int


class _Fields:
    """Reads the numbers of a box that begins with a version and flags."""

    def __init__(self, data: bytes, box: _Box) -> None:
        self._data, self._end = data, box.end
        self.at = box.start
        self.version = self.take(4) >> 24

    def take(self, size: int) -> int:
        self.at += size
        if self.at > self._end:
            raise ValueError("a box is cut short")
        return int.from_bytes(self._data[self.at - size : self.at])


def without_metadata(data: bytes) -> bytes:
    cleaner = _Cleaner(data)
    cleaner.clean(_Box(b"file", 0, 0, len(data)))
    # EXIF and XMP lie among the pictures. All of that was zeroed, and now the pictures return.
    done = 0
    for start, end in sorted(cleaner.pictures):
        cleaner.result[max(start, done) : end] = data[max(start, done) : end]
        done = max(done, end)
    return bytes(cleaner.result)


class _Cleaner:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.result = bytearray(data)
        self.pictures: list[tuple[int, int]] = []
        """Where each piece of compressed pixels starts and ends."""

    def clean(self, holder: _Box) -> None:
        end = holder.start + 4 * (holder.kind == b"meta")
        for box in self._boxes(holder):
            end = box.end
            if box.kind not in _KEPT[holder.kind] or self._is_other_track(box):
                self.result[box.header + 4 : box.header + 8] = b"free"
                self._zero(box.start, box.end)
            elif box.kind in _KEPT:
                self.clean(box)
            elif box.kind in (b"mdat", b"idat"):
                self._zero(box.start, box.end)
            elif box.kind in (b"mvhd", b"tkhd", b"mdhd"):  # When it was made and changed.
                self._zero(box.start + 4, box.start + (20 if self._fields(box).version else 12))
        self._zero(end, holder.end)
        if holder.kind == b"meta":
            self.pictures += self._item_extents(holder, self._clean_items(holder))
        elif holder.kind == b"stbl":
            self.pictures += self._chunk_extents(holder)

    def _clean_items(self, meta: _Box) -> set[int]:
        """Gives other items a type that decoders skip. Returns the ids of the pictures."""
        pictures = set()
        for entry in (box for iinf in self._find(meta, b"iinf") for box in self._boxes(iinf)):
            fields = self._fields(entry)
            item = fields.take(4 if fields.version > 2 else 2)
            kind = fields.take(6).to_bytes(6)[2:]
            if kind in _PICTURE_ITEMS:
                pictures.add(item)
            else:
                self.result[fields.at - 4 : fields.at] = b"free"
            if self._data[fields.at : entry.end] not in _STOCK_NAMES:
                self._zero(fields.at, entry.end)
        return pictures

    def _item_extents(self, meta: _Box, items: set[int]) -> Iterator[tuple[int, int]]:
        inline = next(self._find(meta, b"idat"), meta)
        for fields in map(self._fields, self._find(meta, b"iloc")):
            offset_size, length_size = divmod(fields.take(1), 16)
            base_size, index_size = divmod(fields.take(1), 16)
            id_size = 4 if fields.version == 2 else 2
            for _ in range(fields.take(id_size)):
                item = fields.take(id_size)
                is_inline = fields.version and fields.take(2) & 15 == 1
                fields.take(2)
                base = fields.take(base_size) + (inline.start if is_inline else 0)
                extents = fields.take(2)
                for _ in range(extents if length_size else 0):
                    fields.take(index_size if fields.version else 0)
                    start, length = base + fields.take(offset_size), fields.take(length_size)
                    if item in items:
                        yield start, start + length

    def _chunk_extents(self, table: _Box) -> Iterator[tuple[int, int]]:
        """An animation's frames are samples, which lie together in chunks."""
        boxes = {box.kind: self._fields(box) for box in self._boxes(table) if box.kind in _TABLES}
        offsets, offset_size = (boxes[b"co64"], 8) if b"co64" in boxes else (boxes.get(b"stco"), 4)
        runs, sizes = boxes.get(b"stsc"), boxes.get(b"stsz")
        if not (offsets and runs and sizes):
            return
        samples_from_chunk = {runs.take(4): runs.take(8) >> 32 for _ in range(runs.take(4))}
        common_size, samples = sizes.take(4), 0
        each_size = map(sizes.take, repeat(4, sizes.take(4)))
        for chunk in range(1, offsets.take(4) + 1):
            start, samples = offsets.take(offset_size), samples_from_chunk.get(chunk, samples)
            yield start, start + (common_size * samples or sum(islice(each_size, samples)))

    def _is_other_track(self, box: _Box) -> bool:
        """Such as sound, or a camera's positions."""
        return box.kind == b"trak" and not any(
            self._data.startswith(_PICTURE_TRACKS, handler.start + 8)
            for media in self._find(box, b"mdia")
            for handler in self._find(media, b"hdlr")
        )

    def _boxes(self, holder: _Box) -> Iterator[_Box]:
        at = holder.start
        if holder.kind == b"meta":
            at += 4
        elif holder.kind == b"iinf":
            at += 8 if self._fields(holder).version else 6
        while (start := at + 8) <= holder.end:
            size = int.from_bytes(self._data[at : at + 4]) or holder.end - at
            if size == 1:
                size, start = int.from_bytes(self._data[start : start + 8]), start + 8
            kind, end = self._data[at + 4 : at + 8], at + size
            # A decoder takes a last mdat that claims more bytes than the file has.
            if end < start or (end > holder.end and kind != b"mdat"):
                return
            yield _Box(kind, at, start, min(end, holder.end))
            at = end

    def _find(self, holder: _Box, kind: bytes) -> Iterator[_Box]:
        return (box for box in self._boxes(holder) if box.kind == kind)

    def _fields(self, box: _Box) -> _Fields:
        return _Fields(self._data, box)

    def _zero(self, start: int, end: int) -> None:
        self.result[start:end] = bytes(len(self.result[start:end]))
