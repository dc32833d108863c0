import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from benchmarks.shape_scenes import Instance, draw
from saccade import InputError
from saccade.ingest.image_files import Mark, find_images, read_labels
from saccade.ingest.images import array_image, open_image

COVER = draw([Instance("triangle", 30, 40, 14, 20)], 64)


def painted(ink, paper):
    share = COVER[..., None] / 255
    return Image.fromarray(np.rint(share * ink + (1 - share) * paper).astype(np.uint8))


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("dark on light.png", Image.fromarray(255 - COVER)),
        ("equally bright.png", painted((200, 0, 0), (0, 102, 0))),
        ("transparent.png", painted((0, 0, 0, 255), (0, 0, 0, 0))),
        ("deep.png", Image.fromarray(COVER.astype(np.uint16) * 9 + 3000)),
        ("palette.png", Image.fromarray(COVER).convert("P")),
        ("bits.png", Image.fromarray(COVER > 127)),
        ("print.jpg", painted((0, 0, 0), (255, 255, 255)).convert("CMYK")),
    ],
)
def test_every_kind_of_file_shows_the_same_figure(tmp_path, name, image):
    image.save(tmp_path / name)
    assert ((open_image(tmp_path / name).ink > 127) != (COVER > 127)).sum() <= 12


def test_a_name_that_no_table_can_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="not valid Unicode"):
        open_image(tmp_path / "caf\udce9.png")


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(COVER)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert ((open_image(tmp_path / "a.jpg").ink > 127) != (COVER > 127)).sum() <= 4


def png_claiming(width, height):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0" * 9))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not a PNG or JPEG"),
        (b"GIF89a" + bytes(50), "not a PNG or JPEG"),
        (png_claiming(50, 50)[:-9], "damaged"),
        (png_claiming(7000, 7000), "more than 40,000,000 pixels"),
        (png_claiming(11_000, 11_000), "more than 40,000,000 pixels"),
        (png_claiming(90_000, 90_000), "more than 40,000,000 pixels"),
    ],
)
def test_a_damaged_or_huge_file_is_refused_by_name(tmp_path, contents, cause):
    (tmp_path / "a.png").write_bytes(contents)
    with pytest.raises(InputError, match=f"a.png: .*{cause}"):
        open_image(tmp_path / "a.png")


@pytest.mark.parametrize(
    "pixels", [[1, 2], [["a"]], [[np.nan]], np.zeros((0, 4)), np.zeros((2, 2, 5))]
)
def test_an_array_that_is_no_image_is_refused(pixels):
    with pytest.raises(InputError, match="image"):
        array_image(pixels)


def test_images_are_named_below_their_folder_unless_names_clash(tmp_path):
    for name in ("a/x.png", "a/deep/y.JPG", "a/.z.png", "a/labels.csv", "b/x.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    assert [name for name, _ in find_images([a, f"{a}/x.png"])] == ["x.png", "deep/y.JPG"]
    assert [name for name, _ in find_images([a, b])] == [f"{a}/x.png", "deep/y.JPG", f"{b}/x.png"]


def test_labels_may_leave_out_the_place_and_the_size(tmp_path):
    (tmp_path / "t.csv").write_text(
        "\ufeffFile, Label,x,y,size\n./a.png,07,1,2.5,9\na.png,b\n", "utf-8"
    )
    marks = read_labels(tmp_path / "t.csv", [("a.png", "path")])
    assert marks == {"path": [Mark("07", (1, 2.5), 9), Mark("b")]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs the columns"),
        ("file,label\n", "no rows"),
        ("file,label\nb.png,1\n", "line 2: 'b.png' is not among"),
        ("file,label\na.png,\n", "label is empty"),
        ("file,label,x,y\na.png,1,3,\n", "both x and y"),
        ("file,label,x,y\na.png,1,3,up\n", "must be numbers"),
        ("file,label,size\na.png,1,nan\n", "positive"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "t.csv", [("a.png", "path")])
