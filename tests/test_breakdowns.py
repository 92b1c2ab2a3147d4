"""`table --by`: each cell equals evaluating that group alone."""

import shutil

import numpy as np
import pytest
from helpers import DEMO, REPOSITORY, demo_pairs, evaluate, write_pairs
from table_cases import body, by_method, write

import toolbox
from toolbox.views.tables import parts

METRICS = "max_f,s_measure,weighted_f,ap,pooled_fixed_ber,hce"
NAMES = list(demo_pairs())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Without its images, which a breakdown must not need. It lacks `pooled_fixed_ber`."""
    root = tmp_path_factory.mktemp("breakdowns")
    for method in ("Soft", "Noisy"):
        write_pairs(root, demo_pairs(method), "gt/Blobs/{}.png", f"pred/{method}/Blobs/{{}}.png")
    evaluate(root, metrics="default,hce").save(root / "results")
    shutil.rmtree(root / "gt")
    shutil.rmtree(root / "pred")
    return root / "results"


def assert_cells_equal_the_groups_alone(text, groups, root=DEMO, dataset="Blobs", metrics=METRICS):
    rows = by_method(text)
    titles = [f"{dataset} {group} ({len(names)})" for group, names in groups.items()]
    columns = [f"{title} {score}" for title in titles for score in metrics.split(",")]
    assert list(rows["Soft"])[1:-1] == columns
    for title, names in zip(titles, groups.values(), strict=True):
        asked = metrics.replace("sequence_", "")
        alone = evaluate(root, datasets=[dataset], methods=list(rows), images=names, metrics=asked)
        for run in alone.runs:
            found = [float(rows[run.method][f"{title} {one}"]) for one in metrics.split(",")]
            expected = [run.scores[one] for one in metrics.split(",")]
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def full(results, by, metrics=METRICS):
    return toolbox.table(results, "csv", by=by, metrics=metrics, digits=15)


def test_by_a_csv_file_whose_groups_overlap(saved, tmp_path, caplog):
    groups = {"OC": NAMES[:5], "BO": NAMES[3:10], "one": NAMES[10:11]}
    rows = [f"{name}.jpg;{group};blobs" for group, names in groups.items() for name in names]
    file = write(tmp_path / "groups.csv", "Image;Group;Dataset", *rows, f"{NAMES[11]};OC;Other")
    assert_cells_equal_the_groups_alone(full(saved, file), groups)
    assert f"1 image of Blobs ({NAMES[11]}): in no group" in caplog.text
    assert "no image in this table fits 1 line" in caplog.text


@pytest.mark.parametrize("images_per_worker", [1, 10**6])
def test_by_a_folder_of_lists(saved, tmp_path, monkeypatch, images_per_worker):
    monkeypatch.setattr(parts, "IMAGES_PER_WORKER", images_per_worker)
    groups = {"set2": NAMES[:4], "set10": NAMES[2:]}
    for group, names in groups.items():
        write(tmp_path / f"lists/{group}.txt", *(f"Imgs\\{name}.jpg" for name in names))
    assert_cells_equal_the_groups_alone(full(saved, tmp_path / "lists"), groups)


def test_by_a_part_of_the_name(tmp_path):
    pairs = list(demo_pairs(count=6).values())
    names = [f"COD10K-CAM-{i % 2}-{['Aquatic', 'Flying'][i % 2]}-3-Crab-{i}" for i in range(6)]
    write_pairs(tmp_path, dict(zip(names, pairs, strict=True)), "gt/C/{}.png", "pred/Soft/C/{}.png")
    text = full(evaluate(tmp_path, metrics=METRICS), "COD10K-CAM-*-{group}-*")
    groups = {"Aquatic": names[::2], "Flying": names[1::2]}
    assert_cells_equal_the_groups_alone(text, groups, tmp_path, "C")


def test_by_size_cuts_at_a_tenth_and_a_half(tmp_path):
    random = np.random.default_rng(0)
    pairs = {
        f"area{area}": (
            random.integers(0, 256, (10, 10), np.uint8),
            np.uint8(255) * (np.arange(100).reshape(10, 10) < area),
        )
        for area in (0, 9, 10, 50, 51)
    }
    write_pairs(tmp_path, pairs, "gt/S/{}.png", "pred/Soft/S/{}.png")
    text = full(evaluate(tmp_path), "size", "mae,max_e")
    groups = {"small": ["area9"], "medium": ["area10", "area50"], "large": ["area51"]}
    groups = {"empty": ["area0"], **groups}
    assert_cells_equal_the_groups_alone(text, groups, tmp_path, "S", "mae,max_e")


def test_a_video_set_by_sequence_and_by_the_attributes_of_its_sequences(tmp_path):
    pairs = list(demo_pairs(count=6).items())
    frames = {"bear": pairs[:1], "car": pairs[1:4], "dog": pairs[4:]}
    for name, some in frames.items():
        write_pairs(tmp_path, dict(some), f"gt/V/{name}/{{}}.png", f"pred/Soft/V/{name}/{{}}.png")
    results = evaluate(tmp_path)
    groups = {name: [f"{name}/{frame}" for frame, _ in some] for name, some in frames.items()}
    text = full(results, "sequence", "max_f")
    assert_cells_equal_the_groups_alone(text, groups, tmp_path, "V", "max_f")

    file = write(tmp_path / "attributes.csv", "image,group", "bear,animal", "dog,animal")
    text = full(results, file, "max_f,sequence_max_f")
    animals = {"animal": groups["bear"] + groups["dog"]}
    assert_cells_equal_the_groups_alone(text, animals, tmp_path, "V", "max_f,sequence_max_f")


def test_methods_compete_within_a_group_and_reported_rows_stay_blank(tmp_path):
    for method, maps in [("A", ["Sharp", "Noisy"]), ("B", ["Noisy", "Sharp"])]:
        pairs = {
            f"{g}_1": demo_pairs(m, count=1)[NAMES[0]] for g, m in zip("xy", maps, strict=True)
        }
        write_pairs(tmp_path, pairs, "gt/S/{}.png", f"pred/{method}/S/{{}}.png")
    paper = write(tmp_path / "paper.csv", "method,dataset,mae", "R,S,0.001")
    text = toolbox.table([evaluate(tmp_path), paper], metrics="mae", by="{group}_*")
    assert [[cell[0] for cell in row] for row in body(text)] == [
        ["A", "*", "_"],
        ["B", "_", "*"],
        ["R", "-", "-"],
    ]


def test_a_run_that_lacks_maps_is_split_on_those_that_it_has(tmp_path):
    for method, count in [("Few", 1), ("Soft", 4)]:
        write_pairs(tmp_path, demo_pairs(count=count), "gt/S/{}.png", f"pred/{method}/S/{{}}.png")
    rows = [f"{name},{group}" for name, group in zip(NAMES, "aabb", strict=False)]
    file = write(tmp_path / "groups.csv", "image,group", *rows)
    results = evaluate(tmp_path, allow_missing=True)
    text = toolbox.table(results, metrics="mae", by=file)
    assert text.startswith("| Method | S a (2) MAE↓ | S b (2) MAE↓ |")
    assert body(text)[0] == ["Few (S: 1 of 4 images)", f"{results.run('Few').scores.mae:.3f}", "-"]


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("sizes", "is no file or folder"),
        ("sequence", "needs a video set"),
        ("*_x", "needs {group}"),
        ("{name}_x", "unknown field"),
        ("CAM-{group}", "puts no image in a group"),
        (".", "holds no files"),
    ],
)
def test_groups_that_cannot_be_made_get_a_message(cli, saved, by, message):
    status, out, err = cli("table", saved, "--by", by)
    assert (status, out) == (2, "")
    assert message in err


def test_results_without_statistics_say_what_to_do(cli):
    status, _, err = cli("table", REPOSITORY / "tests/formats/1/eval", "--by", "size")
    assert (status, "evaluate this run again" in err) == (2, True)


def test_groups_name_a_data_set_as_it_was_saved(saved, tmp_path):
    file = write(tmp_path / "groups.csv", "image,group,dataset", f"{NAMES[0]},a,Blobs")
    renamed = toolbox.table(saved, by=file, names={"Blobs": "Spots"})
    assert renamed == toolbox.table(saved, by=file).replace("Blobs", "Spots")


@pytest.mark.parametrize("names", [{}, {"Blobs": "Spots"}])
def test_a_line_of_another_data_set_joins_no_group(demo_results, tmp_path, names):
    """Both data sets have both names."""
    write(tmp_path / "lists/a.txt", "Blobs/0001", "Islands/0002")
    options = {"by": tmp_path / "lists", "datasets": ["Blobs"], "names": names, "metrics": "mae"}
    assert " a (1) MAE" in toolbox.table(demo_results, **options)


def test_reported_rows_have_no_numbers_here_and_are_sorted_last(saved, tmp_path):
    paper = write(tmp_path / "paper.csv", "method,dataset,mae", "Rival,Blobs,0.001")
    rows = body(toolbox.table([paper, saved], by="size", sort="mae"))
    assert rows[-1][0] == "Rival†"
