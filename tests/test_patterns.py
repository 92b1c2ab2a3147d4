"""The pattern language, and the lines of image lists."""

import pytest

import toolbox
from toolbox.inputs.lists import ImageIndex
from toolbox.patterns import Pattern

FIELDS = ["name", "method", "group"]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("{name}_{method}", "a_b_c", {"name": "a", "method": "b_c"}),
        ("*-{group}-*", "a-b-c-d", {"group": "b"}),
        ("{method}_seed*", "My_Net_seed", {"method": "My_Net"}),
        ("{method}/{method}_{name}", "A_b/A_b_c", {"method": "A_b", "name": "c"}),
        ("{method}/{method}_{name}", "A/B_c", None),
        ("{name}_x", "a/b_x", None),
        ("*x", "a/x", None),
        ("{group}", "bear/0001", {"group": "bear"}),
        ("{name}_GT", "İz_gt", {"name": "İz"}),
        ("{name}_GT", "_GT", None),
        ("{name}_GT", "a_GT2", None),
        ("a.[1]+{name}", "a.[1]+b", {"name": "b"}),
    ],
)
def test_patterns(pattern, text, expected):
    assert Pattern(pattern, FIELDS).match(text) == expected


def test_an_unknown_field_is_refused():
    with pytest.raises(toolbox.InputError, match=r"unknown field \{metod\}; use \{name\}"):
        Pattern("{metod}_x", FIELDS)


INDEX = ImageIndex(
    {
        "A": ["01", "02", "my cat, 2", "#7"],
        "B": ["01"],
        "ISIC": ["x_mask", "y_mask"],
        "Clips": ["bear/00", "bear/05", "cow/00"],
    }
)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("01", ["A 01", "B 01"]),
        ("B/01", ["B 01"]),
        ("B/02", []),
        (r"D:\my data\A\Imgs\01.JPG", ["A 01"]),
        ("Imgs/02.jpg GT/01.png", ["A 02"]),
        ("Imgs/02 GT/01", ["A 02"]),
        ("Imgs/other.jpg GT/02.png", ["A 02"]),
        ('"my cat, 2.png",3', ["A my cat, 2"]),
        ("my cat, 2", ["A my cat, 2"]),
        ("my cat, 2 # hard", ["A my cat, 2"]),
        ("'02'\t1", ["A 02"]),
        ("02;1", ["A 02"]),
        ("02 01", ["A 02"]),
        ("#7", ["A #7"]),
        ("# 02", []),
        ("#Imgs/02.jpg", []),
        ("Imgs/x.jpg", ["ISIC x_mask"]),
        ("/JPEGImages/480p/cow/00.jpg /Annotations/480p/cow/00.png", ["Clips cow/00"]),
        ("bear/Imgs/00.jpg", ["Clips bear/00"]),
        ("bear", ["Clips bear/00", "Clips bear/05"]),
        ("05", ["Clips bear/05"]),
        ("00", []),
        ("cow/05", []),
    ],
)
def test_lines_of_a_list(line, expected):
    assert [" ".join(image) for image in INDEX.find(line)] == expected


def test_a_list_keeps_its_order_and_reports_what_it_cannot_find():
    selection = INDEX.select(["# split 1", "image,label", "02,1", "B/01", "02", ",,", "name", "09"])
    assert selection.images == [("A", "02"), ("B", "01")]
    assert selection.unknown == ["name", "09"]
    with pytest.raises(toolbox.InputError, match=r"(?s)test\.txt.*09"):
        selection.check("test.txt")
