"""Running conditions on this machine's cores or on a Dask cluster."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

import numpy as np
from msgspec import Struct

from dif_cli.model.errors import DifError
from dif_cli.model.parallel import cores, in_order
from dif_cli.model.progress import advance
from dif_cli.simulation.replicate import Condition, Sums, replicate, total
from dif_cli.simulation.store import Store, code_version

_CONNECT_SECONDS = 20


class Running(Struct, frozen=True):
    """How to run a study. None of it changes the numbers."""

    jobs: int | None = None
    scheduler: str | None = None
    keep_replications: bool = False
    folder: Path | None = None


def _effort(condition: Condition) -> int:
    """Of one replication, roughly, for the estimate of time left."""
    return (
        (sum(condition.sizes) + 500) * len(condition.world.items) * (1 + len(condition.procedures))
    )


def run_conditions(conditions: Sequence[Condition], running: Running) -> list[Sums]:
    store = Store(running.folder) if running.folder else None
    results = [store.load(condition) if store else None for condition in conditions]
    pending = [at for at, sums in enumerate(results) if sums is None]
    work, done = sum(_effort(conditions[at]) * conditions[at].replications for at in pending), 0
    batches = (batch for at in pending for batch in conditions[at].batches())
    with (
        _executor(running) as (executor, ahead),
        closing(in_order(executor, replicate, batches, ahead)) as finished,
    ):

        def parts(condition: Condition) -> Iterator[Sums]:
            nonlocal done
            for batch in condition.batches():
                yield next(finished)
                done += _effort(condition) * (batch.stop - batch.start)
                advance("Simulating", done, work)

        for at in pending:
            results[at] = sums = total(parts(conditions[at]))
            if store:
                store.save(conditions[at], sums)
    if store:
        store.keep_only(conditions)
    return [sums for sums in results if sums is not None]


@contextmanager
def _executor(running: Running) -> Iterator[tuple[Executor, int]]:
    """Where batches run, and how many to keep in hand."""
    if running.scheduler:
        with _cluster(running.scheduler) as found:
            yield found
        return
    jobs = cores() if running.jobs is None else running.jobs
    if jobs < 1:
        raise DifError("jobs must be at least 1.")
    # Once it has freed a block this large, glibc reuses memory between batches rather than return
    # it to the system and fault it in again, which took a fifth of a study's time.
    np.empty(30_000_000, np.uint8)
    with _single_threaded_blas(), ThreadPoolExecutor(jobs) as pool:
        yield pool, 4 * jobs


def _single_threaded_blas() -> AbstractContextManager[object]:
    """Its threads would contend with ours. The command line never starts them."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1":
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1)
    return limit


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise DifError(
            "--scheduler needs Dask.", 'Install dif with it: pip install ".[cluster]"'
        ) from None
    try:
        with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            if set(client.run(code_version).values()) != {code_version()}:
                raise DifError(
                    f"{address}: its workers have another release of dif or numpy.",
                    "Install the same on all.",
                )
            # The scheduler itself runs again whatever a lost worker held.
            yield client.get_executor(pure=False), 4 * sum(client.nthreads().values()) + 16
    except DifError:
        raise
    except (OSError, ValueError, ImportError, KilledWorker) as error:
        raise DifError(
            f"{address}: the cluster failed: {error}", "Check the scheduler and its workers."
        ) from None
