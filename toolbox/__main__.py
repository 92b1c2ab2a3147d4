"""The `sod-toolbox` command, for `python -m toolbox` and `torchrun -m toolbox`."""

from toolbox.cli.main import run

if __name__ == "__main__":
    run()
