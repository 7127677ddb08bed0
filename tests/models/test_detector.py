import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from pitwatch.cores import usable_cores
from pitwatch.errors import BadInput
from pitwatch.loadtest.mine import DEMO, Mine
from pitwatch.models import running
from pitwatch.models.detector import Detector, embedded_detector
from pitwatch.models.repository import open_repository, shipped_folder
from pitwatch.models.running import PictureModel
from pitwatch.pictures import Photo, Size, read_photo
from support.running import wait_for
from support.videos import texture


@pytest.fixture(scope="module")
def burning():
    picture, truth = Mine(DEMO).render(8.0)
    return picture, next(found.box for found in truth if found.label == "fire")


def best(found, label):
    return max((one for one in found if one.label == label), key=lambda one: one.score)


def test_boxes_are_in_source_pixels(detector, burning):
    picture, (x0, y0, x1, y1) = burning
    photos = [Photo(picture, Size(640, 360)), Photo(picture, Size(1920, 1080))]
    small, large = (best(found, "fire").box for found in detector.detect(photos))
    assert x0 < (small[0] + small[2]) / 2 < x1
    assert y0 < (small[1] + small[3]) / 2 < y1
    assert large == pytest.approx([3 * side for side in small], abs=0.01)


def test_a_batch_of_mixed_shapes_gives_what_each_gives_alone(detector, burning):
    blank = np.zeros((360, 640, 3), np.uint8)
    photos = [Photo(p, Size(*p.shape[1::-1])) for p in (burning[0], texture(), blank, burning[0])]
    together = [list(found) for found in detector.detect(photos)]
    assert together == [list(detector.detect([photo])[0]) for photo in photos]
    assert together[0]
    assert not [found for found in together[2] if not found.weak]


def test_a_score_between_half_the_threshold_and_the_threshold_is_weak():
    repository = open_repository()
    first = repository.detectors[0]
    threshold = next(iter(first.thresholds.values()))

    def runner(pictures, wanted, curves):
        rows = {model.name: np.zeros((1, 100, 6), np.float32) for model in repository.detectors}
        rows[first.name][0, :3] = [(0, 0, 9, 9, threshold * k, 0) for k in (1.1, 0.6, 0.4)]
        return rows

    photo = Photo(texture(), Size(320, 180))
    assert Detector(repository, runner).detect([photo])[0].weak.tolist() == [False, True]
    assert Detector(repository, runner, 0.01).detect([photo])[0].weak.tolist() == [False] * 3


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.png", lambda image, path: image.convert("RGBA").save(path)),
        ("a.jpg", lambda image, path: image.convert("CMYK").save(path, quality=95)),
        ("a.JPG", lambda image, path: image.resize((4000, 2250)).save(path, progressive=True)),
        ("a.webp", lambda image, path: image.save(path, quality=95)),
        ("a.tif", lambda image, path: image.save(path)),
        ("png.jpg", lambda image, path: image.save(path, "PNG")),
    ],
)
def test_any_way_of_saving_a_photo_gives_the_same_picture(tmp_path, burning, name, save):
    save(Image.fromarray(burning[0][..., ::-1]), tmp_path / name)
    assert np.abs(read_photo(tmp_path / name, 640).pixels - burning[0].astype(int)).mean() < 4


@pytest.mark.parametrize(("orientation", "turn"), [(3, 180), (6, 90), (8, 270)])
def test_a_phone_s_photo_is_turned_upright(tmp_path, burning, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = Image.fromarray(burning[0][..., ::-1]).resize((2560, 1440))
    upright.rotate(turn, expand=True).save(tmp_path / "a.jpg", exif=exif, quality=95)
    pixels, source_size = read_photo(tmp_path / "a.jpg", 640)
    assert source_size == (2560, 1440)
    assert np.abs(pixels - burning[0].astype(int)).mean() < 4


def test_sixteen_bit_grey_is_not_burnt_out(tmp_path):
    Image.fromarray(np.full((20, 30), 100 * 257, np.uint16)).save(tmp_path / "a.png")
    assert read_photo(tmp_path / "a.png").pixels[0, 0].tolist() == [100] * 3


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (5000, 2)])
def test_a_picture_of_any_shape_can_be_run(tmp_path, detector, size):
    Image.new("L", size).save(tmp_path / "a.png")
    [found] = detector.detect_files([tmp_path / "a.png"])
    assert len(found) == 0


def test_a_broken_repository_is_named(tmp_path):
    with pytest.raises(BadInput, match="holds no trunk"):
        open_repository(tmp_path)
    shutil.copytree(shipped_folder(), tmp_path / "models")
    broken = open_repository(tmp_path / "models").detectors[0].path
    broken.write_bytes(broken.read_bytes()[:999])
    with pytest.raises(BadInput, match=r"model\.onnx: is not an ONNX model"):
        embedded_detector(tmp_path / "models")


@pytest.mark.parametrize("seed", range(20))
def test_a_tone_curve_rises_from_black_to_white_so_that_a_stale_one_hides_nothing(detector, seed):
    rng = np.random.default_rng(seed)
    low = rng.integers(256)
    picture = rng.integers(low, rng.integers(low, 256) + 1, (90, 160, 3), np.uint8)
    curve = np.frombuffer(detector.curve_for(picture), np.uint8).astype(int)
    assert (curve[0], curve[255]) == (0, 255)
    assert (np.diff(curve) >= 0).all()
    assert (curve[16:] > curve[:-16]).all()


def test_the_enhancer_spreads_the_levels_of_dark_and_of_dusty_pictures(detector):
    for low, high in ((1, 60), (100, 170)):
        picture = np.random.default_rng(0).integers(low, high, (90, 160, 3), np.uint8)
        curve = detector.curve_for(picture)
        assert curve[high] - curve[low] > 1.5 * (high - low)


def test_a_broken_enhancer_is_named(tmp_path):
    shutil.copytree(shipped_folder(), tmp_path / "models")
    open_repository(tmp_path / "models").enhancer.write_bytes(b"no")
    with pytest.raises(BadInput, match=r"enhancer/1/model\.onnx: is not an ONNX model"):
        embedded_detector(tmp_path / "models")


def test_the_shipped_files_are_small_and_name_no_machine():
    files = [path for path in shipped_folder().rglob("*") if path.is_file()]
    assert max(path.stat().st_size for path in files) < 10_000_000
    assert not [path for path in files if b"site-packages" in path.read_bytes()]


def test_a_batch_is_answered_while_another_shape_is_being_compiled(detector, monkeypatch):
    compiling, release, compile_ = threading.Event(), threading.Event(), PictureModel._compile

    def slowly(*arguments):
        compiling.set()
        release.wait(60)
        return compile_(*arguments)

    def batch(height, width):
        photo = Photo(np.zeros((height, width, 3), np.uint8), Size(width, height))
        return detector.detect([photo] * max(2, usable_cores()))

    batch(360, 640)
    monkeypatch.setattr(PictureModel, "_compile", slowly)
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(batch, 130, 930)
            assert compiling.wait(30)
            assert pool.submit(batch, 360, 640).result(30)
        finally:
            release.set()


@pytest.mark.parametrize(("share", "copies"), [(0, 2), (float("inf"), 1)])
def test_a_model_is_copied_for_another_core_only_once_it_is_stretched(monkeypatch, share, copies):
    monkeypatch.setattr(running, "usable_cores", lambda: 2)
    monkeypatch.setattr(running, "STRETCHED_FOR_S", 0.001)
    monkeypatch.setattr(running, "STRETCHED_SHARE", share)
    model = PictureModel(running.read_model(open_repository().trunk))
    pictures = list(np.random.default_rng(0).integers(0, 256, (4, 256, 256, 3), np.uint8))
    alone = [model(picture)[0] for picture in pictures]

    def is_settled():
        with ThreadPoolExecutor(4) as pool:
            together = [given[0] for given in pool.map(model, pictures * 25)]
        assert np.array_equal(together, alone * 25)
        return model.compiled_for(pictures[0], None).count == copies

    wait_for(is_settled, 60)
    assert is_settled()
