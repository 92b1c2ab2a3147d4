import pytest

from toolbox import InputError
from toolbox.results.typed_csv import read_sheet


def read(tmp_path, content, required=("method", "dataset")):
    path = tmp_path / "typed.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(path, required, optional=["group"])


@pytest.mark.parametrize(
    "text",
    [
        'method,dataset,Venue\n"A, large",SOD,CVPR\nB,SOD\n',
        "\ufeffMETHOD;Data set;Venue\r\nA, large;SOD;CVPR\r\n;;\r\n\r\nB;SOD;\r\n",
        "Venue\tDataset\tMethod\t\nCVPR\tSOD\tA, large\t\n\tSOD\tB\t\n",
        'sep=,\nTable 2,,\n\nmethod , dataset, Venue\n "A, large", SOD , CVPR\n  \nB,SOD,',
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, text):
    sheet = read(tmp_path, text)
    assert sheet.other_columns == ["Venue"]
    assert [[row[c] for c in ("method", "dataset", "Venue", "group")] for row in sheet.rows] == [
        ["A, large", "SOD", "CVPR", ""],
        ["B", "SOD", "", ""],
    ]


def test_one_required_column_is_enough_to_tell_the_separator(tmp_path):
    sheet = read(tmp_path, "Method;Params, M;GROUP\n'=A;48,9;CNN\n", ["method"])
    assert sheet.rows[0].cells == {"method": "=A", "Params, M": "48,9", "group": "CNN"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row that names method and dataset"),
        ("A,SOD,0.9\n", "no header row"),
        ("method,dataset,mae\n", "no rows"),
        ("method,dataset,Method\nA,SOD,B\n", "two columns called method"),
        ("method,dataset,mae\n\nA,SOD,0,05\n", "line 3: '05' stands in a column without"),
        ("method,dataset,mae\nA,SOD,0.1\n,DUTS,0.2\n", "line 3 has no method"),
        ("method,dataset\nÅ,SOD\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"typed\.csv.*{message}"):
        read(tmp_path, content)
