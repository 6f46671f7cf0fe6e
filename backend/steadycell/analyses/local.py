"""Running an analysis on this machine, with its blocks in a pool of processes."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from steadycell import records
from steadycell.analyses import module_of, shape
from steadycell.analyses.parameters import BaseParameters
from steadycell.analyses.shape import Draws, Inputs, Job
from steadycell.context import Context
from steadycell.errors import InputError
from steadycell.result import Result
from steadycell.views.study import Study

Progress = Callable[[int, int], None]
BlockRunner = Callable[[Job, Any, Sequence[int]], Draws]

_DEFAULT_WORKERS = 8
# A new process spends about this long on imports, so shorter work stays in this one.
_WORTH_A_POOL_SECONDS = 3.0


def run(
    analysis: str,
    inputs: Inputs,
    parameters: BaseParameters,
    workers: int | None = 1,
    *,
    out: Path | None = None,
    cache: Path | None = None,
    progress: Progress | None = None,
    sources: dict[str, Any] | None = None,
) -> Result:
    """Prepare, run every block and summarise. The result does not depend on `workers`.

    `workers` defaults to one for each core, up to eight. Fits are kept in the folder `cache`, or
    else in memory. `progress` is called with the draws done and their total.
    """
    if workers is not None and workers < 1:
        raise InputError("workers: use 1 or more.")
    context = Context(cache)
    job = shape.prepare(analysis, inputs, parameters, context)
    run_block: BlockRunner = shape.run_block
    if out is not None and analysis == "generate":
        run_block = partial(module_of(analysis, "steps").run_and_write, out)

    draws: dict[int, Any] = {}
    workers = workers or min(cpu_count(), _DEFAULT_WORKERS)
    for block in _finished_blocks(run_block, job, parameters, workers):
        draws.update(block)
        if progress is not None:
            progress(len(draws), parameters.n_draws)
    result = shape.summarise(job, parameters, draws)
    study = Study(job, parameters, lambda: inputs, context, sources or {})
    result.viewer, result.exporter = study.view, study.export
    if out is not None:
        result.save(out)
    return result


def _finished_blocks(
    run_block: BlockRunner, job: Job, parameters: BaseParameters, workers: int
) -> Iterator[Draws]:
    blocks = shape.plan_blocks(job, parameters)
    seconds_a_draw = []
    while blocks:
        block, started = blocks.pop(0), time.perf_counter()
        yield run_block(job, parameters, block)
        seconds_a_draw.append((time.perf_counter() - started) / len(block))
        if workers > 1 and np.min(seconds_a_draw) * sum(map(len, blocks)) > _WORTH_A_POOL_SECONDS:
            yield from _in_pool(run_block, job, parameters, blocks, workers - 1)


def _in_pool(
    run_block: BlockRunner, job: Job, parameters: BaseParameters, blocks: list[range], helpers: int
) -> Iterator[Draws]:
    """Empty `blocks`, with this process as one of the workers.

    loky starts fresh processes, as numba and BLAS need, without running the user's script again.
    """
    with tempfile.TemporaryDirectory(prefix="steadycell-") as folder:
        path = Path(folder, "job.npz")
        records.save(job, path)
        pool = ProcessPoolExecutor(helpers, env={"OPENBLAS_NUM_THREADS": "1"})
        pending: set[Future[Draws]] = set()
        try:
            while blocks or pending:
                # A second block waits for each helper, except near the end, where it would lag.
                while blocks and len(pending) < helpers * (1 + (len(blocks) > helpers)):
                    task = (run_block, job.analysis, path, parameters, blocks.pop(0))
                    pending.add(pool.submit(_run_stored, *task))
                if blocks:
                    yield run_block(job, parameters, blocks.pop(0))
                done, pending = wait(pending, 0 if blocks else None, FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            pool.shutdown(kill_workers=True)


def _run_stored(
    run_block: BlockRunner, analysis: str, path: Path, parameters: BaseParameters, block: range
) -> Draws:
    shape.steps_of(analysis)
    return run_block(_load_job(path), parameters, block)


_load_job = lru_cache(maxsize=1)(records.load)
