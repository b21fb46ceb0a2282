"""The `dif` program."""

import gc
import os


def main() -> None:
    # The work is spread over cores by task; BLAS threads would only contend with those tasks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage. Scanning them is a tenth of a small run.
    gc.set_threshold(100_000)
    from dif_cli.cli.app import app

    try:
        app(prog_name="dif")
    finally:
        gc.freeze()  # nor need they be scanned on the way out


if __name__ == "__main__":
    main()
