"""The `sod-toolbox` command, from a checkout."""

from toolbox.cli.main import run

if __name__ == "__main__":
    run()
