"""The files below a set's folder, and which picture a label file means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from pitwatch.errors import BadInput
from pitwatch.pictures import PICTURE_SUFFIXES
from pitwatch_training.sets.model import TEST, TRAIN, VAL

MAX_FILES = 1_000_000
MAX_FILE_BYTES = 1_000_000_000  # COCO's own list of boxes is 450 MB
# A Mac's litter in a zip, Windows' and Synology's own, and VOC's masks.
SKIPPED = {"__macosx", "$recycle.bin", "@eadir", "segmentationclass", "segmentationobject"}
# These say what kind of file a folder holds, so a picture's differ from its label's.
KINDS = re.compile(
    r"(jpeg)?images?|imgs?|pictures?|labels?|annotations?|xmls?|jsons?|图片|图像|标注|标签"
)
SPLIT_NAMES = {
    TRAIN: re.compile(r"train(ing)?\d*|训练集?"),
    VAL: re.compile(r"val(id|idation)?\d*|验证集?"),
    TEST: re.compile(r"test(ing)?\d*|测试集?"),
}


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path}: is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    # Never judged by how much it looks like prose: label files are mostly digits and marks.
    found = from_bytes(data, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=10.0)
    readings = {name: match for match in found for name in match.could_be_from_charset}
    reading = readings.get("utf_8") or readings.get("gb18030") or found.best()
    if reading is None:
        raise BadInput(f"{path}: is not text that can be read; save it as UTF-8")
    return str(reading).lstrip("\ufeff")


def folded(name: str) -> str:
    """Names that Windows or a Mac would take as the same."""
    return unicodedata.normalize("NFC", name).casefold()


def split_named(names: Sequence[str]) -> str:
    found = (s for name in names for s, form in SPLIT_NAMES.items() if form.fullmatch(folded(name)))
    return next(found, "")


def is_visible(folder_name: str) -> bool:
    return folder_name[0] != "." and folded(folder_name) not in SKIPPED


def walk(root: Path) -> Iterator[Path]:
    """Through links to folders too, each once."""
    if not root.is_dir():
        raise BadInput(f"{root}: {'is not a folder' if root.exists() else 'no such folder'}")

    def refuse(error: OSError) -> None:
        raise BadInput(f"{error.filename}: {error.strerror}")

    seen, count = set(), 0
    for parent, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(is_visible, folders))
        if (count := count + len(names)) > MAX_FILES:
            raise BadInput(f"{root}: holds more than the limit of {MAX_FILES:,} files")
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if path.is_file() or not path.exists())


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = list(walk(root))
        self.pictures = [path for path in self.files if path.suffix.lower() in PICTURE_SUFFIXES]
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in self.pictures:
            self._by_stem[folded(path.stem)].append(path)
            self._by_place[*self.place(path), folded(path.stem)].append(path)
        self.places = {key[:-1] for key in self._by_place}  # that hold pictures

    def ending(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() == suffix]

    def place(self, path: Path) -> tuple[str, ...]:
        """Its folders below the root, less those that only name a kind of file."""
        return _telling(path.relative_to(self.root).parts[:-1])

    def named(self, stem: str) -> list[Path]:
        return self._by_stem.get(folded(stem), [])

    def has_picture(self, stem: str) -> bool:
        return bool(self.named(stem))

    def picture_for(self, label_file: Path, named: str = "", own_name: bool = True) -> Path | None:
        """A label file's own name counts for more than the name in it, which is often stale."""
        inside = PurePosixPath(named.strip().replace("\\", "/"))
        stems = [label_file.stem, Path(label_file.stem).stem] if own_name else []
        stem = next((s for s in (*stems, inside.stem, inside.name) if self.has_picture(s)), None)
        if stem is None:
            return None
        stem, here, there = folded(stem), self.place(label_file), _telling(inside.parts[:-1])
        if not own_name and not split_named(here):
            # instances_train2017.json speaks of the folder train2017.
            words = re.split(r"[_. -]", folded(label_file.stem))
            here += tuple(word for word in words if split_named([word]))
        places = (*here, *there), here, there
        near = (self._by_place.get((*place, stem)) for place in places if place or not here)
        # Cameras number their pictures alike, so a file whose own has gone must not take another's.
        elsewhere = [] if own_name and here in self.places else self._by_stem[stem]
        if not (found := next(filter(None, near), elsewhere)):
            return None
        if len(found) > 1:
            found = [path for path in found if folded(path.name) == folded(inside.name)] or found
        if len(found) > 1:
            raise BadInput(f"{label_file}: could be the labels of {found[0]} or of {found[1]}")
        return found[0]


def _telling(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in map(folded, parts) if not KINDS.fullmatch(name))
