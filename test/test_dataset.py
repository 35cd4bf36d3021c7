import csv
import pickle
import sqlite3
import unicodedata
from collections import Counter

import cv2
import numpy as np
import pytest
import scenes
from PIL import Image

from retina_ros.data import curating
from retina_ros.data.dataset import DataSet, Entry, Sample, Source
from retina_ros.data.listing import find_items
from retina_ros.data.views import Views
from retina_ros.devices import photos

ADD = ("dataset", "add", "set")
SMALL = ("--retina", "4k", "--fixations", 2)


@pytest.fixture
def classes(tmp_path, room):
    for label, count in (("café", 5), ("=tea $1$", 3)):
        (tmp_path / "classes" / label / "deep").mkdir(parents=True)
        for index in range(count):
            picture = scenes.view(room, (160, 120), (20 * index + 30, 10 * len(label)))
            name = f"{'deep/' * (index == 0)}{index} ü.{'JPG' if index % 2 else 'png'}"
            (tmp_path / "classes" / label / name).write_bytes(cv2.imencode(".png", picture)[1])
    return tmp_path / "classes"


def counts(path, **choice):
    return Counter(entry.label for entry in Views(path, **choice).entries)


def test_class_folders_give_every_view_and_an_unreadable_picture_is_named(
    retina, classes, tmp_path
):
    (classes / "café" / "broken.jpg").write_bytes(b"no")
    (classes / "café" / "Thumbs.db").write_bytes(b"no")
    printed = retina(*ADD, classes, *SMALL)
    assert "skipping" in printed and "broken.jpg" in printed and "Thumbs" not in printed
    assert counts("set") == {"café": 10, "=tea $1$": 6}
    shapes = {
        "cortical": (64, 112),
        "backprojected": (172, 172),
        "crop": (172, 172),
        "shrunk": (85, 85),
    }
    pictures = {view: pickle.loads(pickle.dumps(Views("set", view)))[2][0] for view in shapes}
    assert {view: picture.shape[:2] for view, picture in pictures.items()} == shapes
    fovea = np.s_[76:96, 76:96]
    assert (
        np.abs(pictures["crop"][fovea] - pictures["backprojected"][fovea].astype(int)).mean() < 15
    )
    assert pictures["crop"][:16, :16].max() < 5
    assert "Added 0 samples" in retina(*ADD, classes)
    retina("dataset", "preview", "set", "--out", "sheet.png")
    assert cv2.imread("sheet.png").shape[1] == 1500


def test_edits(retina, classes, tmp_path):
    retina(*ADD, classes, *SMALL)
    assert "choose samples" in retina("dataset", "drop", "set", fails=True)
    retina(
        "dataset", "drop", "set", "--label", unicodedata.normalize("NFD", "café"), "--source", "1 *"
    )
    retina("dataset", "relabel", "set", "--label", "=tea $1$", "--to", "=tea")
    assert counts("set") == {"café": 8, "=tea": 6}
    retina("dataset", "balance", "set")
    assert counts("set") == {"café": 6, "=tea": 6}
    retina("dataset", "restore", "set")
    retina("dataset", "split", "set")
    assert (
        counts("set", split="test") == counts("set", split="validation") == {"café": 2, "=tea": 2}
    )
    retina("dataset", "merge", "both", "set", "set")
    assert Views("both").entries == Views("set").entries
    rows = list(csv.DictReader(retina("dataset", "list", "both", "--samples").splitlines()))
    assert {row["label"] for row in rows} == {"café", "'=tea"}
    assert "16 samples" in retina("dataset", "list", "both")
    retina("dataset", "add", "large", classes / "café" / "deep", "--label", "x", "--fixations", 1)
    assert "of the retina '50k'" in retina("dataset", "merge", "set", "large", fails=True)


def test_a_copy_of_a_picture_is_the_same_source(retina, classes):
    (classes / "café" / "copy.png").write_bytes((classes / "café" / "2 ü.png").read_bytes())
    assert "1 were in the set already" in retina(*ADD, classes, *SMALL)
    (classes / "l.csv").write_text("image,label,split\ncafé/copy.png,tea,test\n")
    printed = retina(*ADD, classes / "l.csv")
    assert "split stays 'train', not 'test'" in printed
    assert "label stays 'café', not 'tea'" in printed


def test_loose_bags_are_told_from_the_parts_of_one(tmp_path):
    names = ["a/mug_0.mcap", "a/z.jpg", "b/take/take_0.mcap", "b/take/take_1.mcap", "b/x_1.db3"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [str(item.path.relative_to(tmp_path)) for item in find_items(tmp_path)]
    assert found == ["a/mug_0.mcap", "a/z.jpg", "b/take", "b/x_1.db3"]


def test_splits_go_by_source_and_balancing_keeps_sources(rng):
    for seed in range(20):
        sources = rng.integers(0, 24, 300)
        entries = [
            Entry(i, "abb"[s % 3], "train", "", str(s), "", 0, 0, False)
            for i, s in enumerate(sources)
        ]
        splits = curating.deal(entries, 0.2, 0.2, seed)
        assert len({(entry.label, splits[entry.source]) for entry in entries}) == 6
        kept = set(entries) - set(curating.surplus(entries, seed))
        assert len(set(Counter(entry.label for entry in kept).values())) == 1
        assert {entry.source for entry in kept} == set(splits)
    with pytest.raises(ValueError, match="too few"):
        curating.deal(entries[:1], 0.2, 0.2, 0)


def test_an_interrupted_edit_changes_nothing(retina, classes, tmp_path):
    retina(*ADD, classes, *SMALL)
    before = Views("set").entries

    def interrupted(items):
        yield from items
        raise KeyboardInterrupt

    with DataSet(tmp_path / "set") as data:
        with pytest.raises(KeyboardInterrupt):
            data.add(Source("k", "n"), interrupted([Sample("", 0, "new", 0, 0, b"")]))
        with pytest.raises(KeyboardInterrupt):
            data.relabel(interrupted(before), "other")
    assert Views("set").entries == before


def test_another_file_or_a_later_format_is_refused_and_left_alone(retina, classes, tmp_path):
    (tmp_path / "set").write_text("notes " * 99)
    assert "not a usable data set" in retina(*ADD, classes, fails=True)
    assert (tmp_path / "set").read_text() == "notes " * 99
    retina("dataset", "add", "new", classes, *SMALL)
    sqlite3.connect("new", isolation_level=None).execute("PRAGMA user_version = 2")
    assert "format version 2" in retina("dataset", "list", "new", fails=True)


@pytest.mark.parametrize(
    "text",
    [
        "image,label,x,y,w,h,split\nsub/é.png,a b,1.5,2,30,40,val\n",
        '\ufeffImage;Label;X;Y;Width;Height;Split;\r\n"sub\\é.png"; a\u00a0b ;1,5;2;30;40;Val;\r\n;;;;;;;\r\n',
        "sep=\t\nMy labels\n\nsplit\tlabel\timage\tx\ty\tw\th\rvalidation\ta b\tsub/e\u0301.png\t2\t2\t30\t40",
    ],
)
def test_label_files_are_read_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "é.png").touch()
    (tmp_path / "l.csv").write_bytes(text.encode())
    (item,) = find_items(tmp_path / "l.csv")
    assert (item.path.exists(), item.label, item.box, item.split) == (
        True,
        "a b",
        (2, 2, 30, 40),
        "validation",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image,label\né,a".encode("cp1252"), "save it as CSV UTF-8"),
        (b"image;label;x;y;w;h\na;b;1.234;1;9;9", "line 2: x is '1.234'"),
        (b"image,label,x,y,w,h\na,b,0.1,0.1,0.5,0.5", "in pixels"),
        (b"image,label,x,y,w,h\na,b,1,,9,9", "y must be a number"),
        (b"image,label,xmin,ymin,xmax,ymax\na,b,1,1,9,9", "column xmin"),
        (b"image,label\na,b,c", "more cells"),
        (b"file,class\na,b", "image, label"),
    ],
)
def test_a_doubtful_label_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "l.csv").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        find_items(tmp_path / "l.csv")


def test_a_box_is_cut_out_of_the_upright_picture(retina, tmp_path):
    picture = np.zeros((80, 160, 3), np.uint8)
    picture[:40, 80:] = (0, 0, 255)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture[..., ::-1])).save(tmp_path / "p.jpg", exif=exif)
    (tmp_path / "l.csv").write_text(
        "image,label,x,y,w,h\np.jpg,red,84,0,76,36\np.jpg,black,0,44,160,36\n"
    )
    retina(*ADD, "l.csv", *SMALL)
    views = Views("set", "shrunk")
    assert [round(views[i][0][..., 2].mean() / 255) for i in range(4)] == [1, 1, 0, 0]
    assert len({entry.source for entry in views.entries}) == 1


def test_sixteen_bits_are_scaled_and_what_is_transparent_is_white(tmp_path):
    picture = np.full((4, 4, 4), (257 * 10, 257 * 100, 257 * 200, 65535), np.uint16)
    picture[0, :, 3] = 0
    cv2.imwrite(str(tmp_path / "p.png"), picture)
    assert photos.read(tmp_path / "p.png")[:2, 0].tolist() == [[255] * 3, [10, 100, 200]]


def test_bags_and_videos_give_five_samples_a_second(retina, room, tmp_path):
    scenes.write_video(tmp_path / "v.mp4", [scenes.view(room, (320, 240))] * 30)
    retina("convert", "v.mp4", "bag", "--retina", "4k", "--explore")
    retina(*ADD, "bag", "v.mp4", "--label", "room")
    views = Views("set", "crop")
    assert (views.retina_name, len(views)) == ("4k", 10)
    assert len({(entry.x, entry.y) for entry in views.entries[:5]}) == 5
    assert views[9][0].any()
    with pytest.raises(ValueError, match="only imagevectors"):
        views[0]
