import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pitwatch.errors import BadInput
from pitwatch_training.sets.formats.yolo import parse_row
from pitwatch_training.sets.names import label_of, read_mapping
from pitwatch_training.sets.reading import READERS, read_labelled
from pitwatch_training.sets.writing import write_set

BOTH = [("person", 0, 5, 160, 120), ("安全帽", 10, 20, 50.5, 60)]
CLEAN = {"a": BOTH, "b": BOTH, "c": []}


def boxes(found):
    return {
        item.path.stem: sorted((m.name, *(round(v, 2) for v in m.box)) for m in item.marks)
        for item in found.items
    }


def edit(path, old, new, encoding="utf-8"):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_bytes(text.replace(old, new).encode(encoding))


def label_files(root):
    return [p for p in root.rglob("*") if p.suffix in (".xml", ".json", ".txt")]


def test_the_same_ten_pictures_give_the_same_boxes_from_three_formats(data):
    voc, coco, labelme = (read_labelled(data / "formats" / f) for f in ("voc", "coco", "labelme"))
    assert [found.format for found in (voc, coco, labelme)] == ["voc", "coco", "labelme"]
    assert len(boxes(voc)) == 10
    assert sum(voc.box_counts.values()) > 10
    assert boxes(voc) == boxes(coco) == boxes(labelme)


@pytest.mark.parametrize("form", READERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb2312", "utf-16"])
def test_a_set_from_windows_by_way_of_a_mac_reads_like_a_clean_one(saved, form, encoding):
    root = saved(form)
    for path in label_files(root):
        text = path.read_text(encoding="utf-8")
        declared = '<?xml version="1.0" encoding="GB2312"?>\n' * (path.suffix == ".xml")
        path.write_bytes((declared + text).replace("\n", "\r\n").encode(encoding))
    for path in [*label_files(root), *root.rglob("*.jpg")]:
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
        path.rename(path.with_suffix(path.suffix.upper()))
    shutil.copytree(root, root / "__MACOSX")
    found = read_labelled(root)
    assert (found.format, boxes(found), found.problems) == (form, CLEAN, ())


@pytest.mark.parametrize("form", READERS)
def test_splits_cameras_and_model_labelling_survive_every_format(tmp_path, make_item, form):
    items = [
        make_item("east/1.jpg", 1, split="train", camera="east", model_labelled=True),
        make_item("west/1.png", 2, split="val", camera="west"),
        make_item("west/2.jpg", 3, (), split="val", camera="west", labelled=False),
    ]
    write_set(items, ["安全帽", "person", "fire"], tmp_path / "out", form)
    found = read_labelled(tmp_path / "out")
    facts = [
        [(i.split, i.camera, i.model_labelled, i.labelled, len(i.marks)) for i in some]
        for some in (found.items, items)
    ]
    assert facts[0] == facts[1]
    assert (found.classes, found.problems) == (("安全帽", "person", "fire"), ())


def test_boxes_that_a_person_has_changed_are_no_longer_model_labelled(tmp_path, make_item):
    write_set([make_item("a.jpg", 1, model_labelled=True)], [], tmp_path / "out", "voc")
    edit(tmp_path / "out/Annotations/a.xml", "<xmin>10<", "<xmin>14<")
    assert not read_labelled(tmp_path / "out").items[0].model_labelled


@pytest.mark.parametrize(
    ("form", "file", "old", "new"),
    [
        ("voc", "Annotations/a.xml", "a.jpg", r"D:\旧\c.jpg"),
        ("voc", "Annotations/a.xml", "<width>160", "<width>0"),
        ("voc", "Annotations/a.xml", "<width>160", "<width>1920"),
        ("voc", "Annotations/a.xml", "50.5", " 50,5\n"),
        ("voc", "Annotations/a.xml", "<xmax>160", "<xmax>163"),
        ("voc", "Annotations/a.xml", "</name>", " </name><part><name>hand</name></part>"),
        ("labelme", "a.json", "a.jpg", r"..\\old\\IMG_7.JPG"),
        ("labelme", "a.json", '"rectangle"', '"polygon"'),
        ("coco", "annotations/instances_default.json", "a.jpg", r"C:\\sets\\old\\a.png"),
        ("coco", "annotations/instances_default.json", '"image_id": 1', '"image_id": "1"'),
        ("yolo", "labels/a.txt", ".", ","),
        ("yolo", "labels/a.txt", " ", "\t "),
        ("yolo", "labels/a.txt", " ", ","),
    ],
)
def test_what_is_stale_or_typed_otherwise_changes_no_box(saved, form, file, old, new):
    root = saved(form)
    edit(root / file, old, new)
    found = read_labelled(root)
    assert (boxes(found), found.problems) == (CLEAN, ())


@pytest.mark.parametrize(
    ("form", "file", "old", "new", "cause"),
    [
        ("voc", "Annotations/a.xml", "</annotation>", "", "not valid XML"),
        ("voc", "Annotations/a.xml", "50.5", "NaN", "object 1: 'NaN' is not a number"),
        ("voc", "Annotations/a.xml", "<annotation>", '<!DOCTYPE a [<!ENTITY b "c">]><a>', "entit"),
        ("voc", "Annotations/a.xml", ">160<", ">640<", "was it resized"),
        ("labelme", "a.json", '"points"', '"dots"', "shape 1: 'points' is missing"),
        ("labelme", "a.json", '"shapes": [', '"shapes": ' + "[" * 100_000, "nested too deeply"),
        ("yolo", "labels/a.txt", "\n1 ", "\n7 ", ":2: class 7 is not one of the 2"),
        ("yolo", "labels/a.txt", "0.500000", "80", ":2: coordinates should be fractions"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_named_and_its_picture_is_not_background(
    saved, form, file, old, new, cause
):
    root = saved(form)
    edit(root / file, old, new)
    found = read_labelled(root)
    [problem] = found.problems
    assert problem.startswith(str(root / file))
    assert cause in problem
    assert boxes(found) == {"b": BOTH, "c": []}


def test_a_broken_picture_a_missing_one_and_an_unlabelled_one_are_told_apart(saved):
    root = saved("yolo")
    (root / "images/a.jpg").write_bytes((root / "images/a.jpg").read_bytes()[:900])
    (root / "images/b.jpg").rename(root / "images/d.jpg")
    found = read_labelled(root)
    assert [item.labelled for item in found.items] == [True, False]
    assert "a.jpg: is damaged" in found.problems[0]
    assert "b.txt: its picture is missing" in found.problems[1]


def test_two_pictures_that_one_file_could_mean_are_both_left_out(saved):
    root = saved("yolo")
    shutil.copy(root / "images/a.jpg", root / "images/a.png")
    found = read_labelled(root)
    assert "could be the labels of" in found.problems[0]
    assert list(boxes(found)) == ["b", "c"]


def test_boxes_that_may_have_been_drawn_on_a_picture_lying_on_its_side_are_refused(saved):
    root = saved("voc")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(root / "JPEGImages/a.jpg").save(root / "JPEGImages/a.jpg", exif=exif)
    assert "EXIF" in read_labelled(root).problems[0]


def test_roboflow_s_layout_may_use_one_name_in_two_splits(saved, tmp_path):
    root = saved("yolo")
    for split, stem in (("train", "a"), ("valid", "c")):
        for kind, suffix in (("images", ".jpg"), ("labels", ".txt")):
            (tmp_path / "r" / split / kind).mkdir(parents=True)
            shutil.copy(root / kind / f"{stem}{suffix}", tmp_path / f"r/{split}/{kind}/1{suffix}")
    (tmp_path / "r/data.yaml").write_text("train: ../train/images\nnc: 2\nnames: ['no', '0']\n")
    (tmp_path / "r/README.roboflow.txt").write_text("Exported")
    found = read_labelled(tmp_path / "r")
    assert [(item.split, len(item.marks)) for item in found.items] == [("train", 2), ("val", 0)]
    assert (found.box_counts, found.problems) == ({"no": 1, "0": 1}, ())


def test_two_lists_of_classes_that_differ_are_refused(saved):
    root = saved("yolo")
    (root / "classes.txt").write_text("person\n安全帽\n", encoding="utf-8")
    with pytest.raises(BadInput, match="names the classes otherwise"):
        read_labelled(root)


def test_two_formats_in_one_folder_must_agree_or_be_chosen_between(saved, tmp_path):
    root = saved("yolo")
    found = read_labelled(root)
    write_set(found.items, found.classes, tmp_path / "voc", "voc")
    shutil.copytree(tmp_path / "voc/Annotations", root / "Annotations")
    assert boxes(read_labelled(root)) == CLEAN
    (root / "labels/a.txt").write_text("")
    with pytest.raises(BadInput, match="both voc and yolo"):
        read_labelled(root)
    assert boxes(read_labelled(root, "voc")) == CLEAN


def test_label_studio_gets_predictions_in_percent(saved, tmp_path):
    found = read_labelled(saved("voc"))
    items = [replace(item, model_labelled=True) for item in found.items]
    write_set(items, found.classes, tmp_path / "out", "label-studio")
    [prediction] = json.loads((tmp_path / "out/tasks.json").read_bytes())[0]["predictions"]
    assert prediction["model_version"] == "model-labelled"
    assert prediction["result"][0]["value"]["x"] == 6.25


def test_nothing_is_written_over(saved):
    root = saved("voc")
    with pytest.raises(BadInput, match="is there already"):
        write_set(read_labelled(root).items, [], root, "voc")


def test_class_names_are_read_as_our_labels():
    assert [label_of(n) for n in ("安全帽", "Hard-Hat", "No Vest")] == ["helmet"] * 2 + ["no_vest"]
    assert label_of("Person", read_mapping(["person=head"])) == "head"


def test_an_outline_gives_its_box():
    assert parse_row("3 .1 .5 .4 .2 .3 .9")[:2] == (3, (0.1, 0.2, 0.4, 0.9))


@given(st.text("0123456789 .,;-e\tn", min_size=1, max_size=30))
def test_any_row_gives_a_box_near_the_picture_or_a_cause(line):
    try:
        x0, y0, x1, y1 = parse_row(line).box
    except ValueError:
        return
    assert -0.6 < x0 <= x1 < 1.6
    assert -0.6 < y0 <= y1 < 1.6


@pytest.mark.parametrize("form", ["voc", "yolo"])
@pytest.mark.parametrize("fault", ["its picture is gone", "it is cut short"])
def test_one_cameras_bad_label_file_leaves_anothers_picture_of_that_name(saved, form, fault):
    root = saved(form)
    for camera in ("cam1", "cam2"):
        shutil.copytree(root, root.parent / "both" / camera)
    both = root.parent / "both"
    [file] = (path for path in label_files(both / "cam1") if path.stem == "a")
    if fault == "its picture is gone":
        [other] = (path for path in label_files(both / "cam2") if path.stem == "a")
        other.unlink()
        next((both / "cam1").rglob("a.jpg")).unlink()
    else:
        file.write_bytes(file.read_bytes()[:12])
    found = read_labelled(both)
    [item] = [item for item in found.items if item.path.stem == "a"]
    assert ("cam2" in item.path.parts, len(item.marks)) == (True, 2 * (fault == "it is cut short"))
    assert any("cam1" in problem for problem in found.problems)


def test_a_second_folder_of_boxes_beside_the_labels_is_left_out(saved):
    root = saved("yolo")
    (root / "people-by-model").mkdir()
    for stem in "ac":
        (root / "people-by-model" / f"{stem}.txt").write_text("0 0.5 0.5 0.2 0.2 0.9\n")
    found = read_labelled(root)
    assert (boxes(found), found.problems) == (CLEAN, ())
    assert "people-by-model: is left out" in found.notes[0]


def test_a_data_yaml_saved_in_gbk_is_read(saved):
    root = saved("yolo")
    edit(root / "data.yaml", "names", "names", "gbk")
    assert boxes(read_labelled(root)) == CLEAN
