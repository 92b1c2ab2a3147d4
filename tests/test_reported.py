import pytest

from toolbox import InputError
from toolbox.results.reading import read_results


def read(tmp_path, text):
    """By (method, data set) and score: the value and its digits."""
    (tmp_path / "papers.csv").write_bytes(text.encode())
    ((results, _),) = read_results(tmp_path / "papers.csv")
    assert all(run.reported for run in results.runs)
    return {
        (run.method, run.dataset): {n: (v, run.scores.digits[n]) for n, v in run.scores.items()}
        for run in results.runs
    }


@pytest.mark.parametrize(
    "text",
    [
        "method,dataset,s_measure,mae\nA,SOD,0.892,0.04\nB,SOD,,0.050\n",
        "\ufeffMETHOD;Dataset;S_Measure;MAE\r\nA;SOD;0,892;,04\r\n;;;\r\nB;SOD;;0,050\r\n",
        'method,dataset,S↑,MAE↓,Remarks\nA,SOD,".892",4e-2,arXiv\nB,SOD,–,5.0E-02\n',
        "method,dataset,Smeasure,mae\nA,SOD,89.2,0.04\nB,SOD,n/a,0.050\n",
        "method,dataset,Sm,MAE (%)\nA,SOD,89.2%,4\nB,SOD,-,5.0\n",
        "method,dataset,s_measure,mae\nA,SOD,\uff10.892\nB,SOD,,.050\nA,SOD,0.892,0.04\n",
    ],
)
def test_numbers_keep_the_digits_that_were_printed(tmp_path, text):
    assert read(tmp_path, text) == {
        ("A", "SOD"): {"s_measure": (0.892, 3), "mae": (0.04, 2)},
        ("B", "SOD"): {"mae": (0.05, 3)},
    }


def test_papers_that_print_percentages_mix_with_those_that_do_not(tmp_path):
    rows = read(tmp_path, "method,dataset,s_measure,mae\nA,X,93.1,0.7\nB,X,.88,.041\nC,X,,4.1\n")
    assert list(rows.values()) == [
        {"s_measure": (0.931, 3), "mae": (0.007, 3)},
        {"s_measure": (0.88, 2), "mae": (0.041, 3)},
        {"mae": (0.041, 3)},
    ]


def test_a_count_is_never_a_percentage(tmp_path):
    rows = read(tmp_path, "method,dataset,hce,sequence_mae\nA,DIS,1016,1.2\n")
    assert rows == {("A", "DIS"): {"hce": (1016, 0), "sequence_mae": (0.012, 3)}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mae\nA,SOD,low", "line 2: mae is 'low'"),
        ("mae\nA,SOD,-0.1", "line 2: mae cannot be -0.1"),
        ("s_measure\nA,SOD,892", "s_measure cannot be 892"),
        ("s_measure\nA,SOD,1.2", "s_measure cannot be 1.2"),
        ('hce\nA,SOD,"1,016"', "write 1016 or 1.016"),
        ("mae\nA,SOD,4.1\nB,SOD,0.4", "line 3: mae 0.4 may or may not be a percentage"),
        ("fixed_iou\nA,SOD,79.8\nB,SOD,0.9", "fixed_iou 0.9 may or may not be a percentage"),
        ("mae\nA,SOD,0.1\nA,SOD,0.2", "line 3 gives A on SOD a second mae"),
        ("s_mesure\nA,SOD,0.9", "'s_mesure' holds numbers.*Did you mean s_measure"),
        ("venue\nA,SOD,CVPR", "no column of scores"),
        ("image,mae\nA,SOD,0001,0.1", "a row for each image"),
    ],
)
def test_what_could_give_a_wrong_number_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"papers\.csv.*{message}"):
        read(tmp_path, f"method,dataset,{text}\n")
