"""Reading other tools' results, and `crosscheck` where it has to search."""

from bench import USUAL, Bench
from timing import MAIN, print_table, process

import toolbox

COLUMNS = ("max_f", "s_measure", "mean_e", "weighted_f", "mae")


def suite(bench: Bench) -> None:
    root = bench.tree("3 methods, 100 masks", shapes=USUAL * 25, methods=3)
    folders = {"gt": root / "gt", "pred": root / "pred"}
    results = toolbox.evaluate(**folders)
    toolbox.export(results, bench.work / "exported")
    changed = toolbox.evaluate(**folders, beta2=1)
    text = bench.work / "set_result.txt"
    text.write_text("".join(_line(run.method, run.scores) for run in changed.runs))
    many = bench.work / "many_result.txt"
    many.write_text("".join(_line(f"net{n}", results.runs[0].scores) for n in range(100)))
    table = bench.work / "paper.csv"
    cells = [[r.method, r.dataset, *(f"{r.scores[c]:.3f}" for c in COLUMNS)] for r in results.runs]
    table.write_text("\n".join(map(",".join, [["method", "dataset", *COLUMNS], *cells])))

    check = bench.command("crosscheck", root)
    dice = f"dice={results.runs[0].scores.fixed_dice:.3f}"
    timed = {
        "`eval --no-plots`, for comparison": [
            *bench.command("eval", root, "--no-plots"),
            "--out",
            bench.work / "for comparison",
        ],
        "`crosscheck`, files that match": [*check, "--against", bench.work / "exported"],
        "`crosscheck`, files with another β²": [*check, "--against", text],
        "`crosscheck`, a table by one protocol": [*check, "--against", table],
        "`crosscheck --value dice=`": [*check, "--value", dice],
        "`table`, a text file of 100 methods": [*MAIN, "table", many],
    }
    timings = ((name, process(command, repeats=1)) for name, command in timed.items())
    rows = ([name, f"{one.seconds:.2f} s", f"{one.megabytes:.0f} MB"] for name, one in timings)
    print_table(["3 methods on 100 masks", "Time", "Peak"], rows)


def _line(method: str, scores: toolbox.Scores) -> str:
    entries = "".join(f"{name}:{scores[name]:.3f};" for name in COLUMNS)
    return f"(Dataset:set; Model:{method}) {entries}\n"
