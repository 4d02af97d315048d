"""Runs one peer of the speed benchmark, and prints what it cost as JSON.

peers.py nutpie LIBRARY DATA FOLDER ADAPTATION CHAINS WARMUP DRAWS
peers.py pymc MODULE DATA FOLDER ADAPTATION CHAINS WARMUP DRAWS
peers.py cmdstan EXECUTABLE DATA FOLDER METRIC CHAINS WARMUP DRAWS
peers.py command PROGRAM ARGUMENT...

The samplers write FOLDER/chain-N.csv, with Stan's column names.
"""

import importlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Cost = dict[str, float]
SEED = 1


def run_together(commands: list[list[str]]) -> Cost:
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    children = [subprocess.Popen(words, stdout=quiet, stderr=quiet) for words in commands]
    cpu, memory = 0.0, 0.0
    for child in children:
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{child.args!r} failed")
        cpu += usage.ru_utime + usage.ru_stime
        memory = max(memory, usage.ru_maxrss / 1024)
    return {"cpu": cpu, "wall": time.perf_counter() - started, "megabytes": memory}


def cmdstan(
    executable: str, data: str, folder: Path, metric: str, chains: int, warmup: int, draws: int
) -> Cost:
    def command(chain: int) -> list[str]:
        sample = f"sample num_warmup={warmup} num_samples={draws} algorithm=hmc metric={metric}"
        seed = f"id={chain} random seed={SEED}"
        files = ["data", f"file={data}", "output", f"file={folder / f'chain-{chain}.csv'}"]
        return [executable, *sample.split(), *seed.split(), *files]

    return run_together([command(chain) for chain in range(1, chains + 1)])


def compiled(peer: str, source: str, data: str) -> Any:
    # Imported here, so that the memory of other commands does not count these modules.
    from nutpie import _lib, compile_pymc_model
    from nutpie.compile_stan import CompiledStanModel

    values = json.loads(Path(data).read_text())
    if peer == "pymc":
        return compile_pymc_model(importlib.import_module(source).model(values))
    return CompiledStanModel(
        _coords=None, dims=None, code="", data=None, library=_lib.StanLibrary(source), model=None
    ).with_data(**values)


def nutpie(model: Any, folder: Path, adaptation: str, chains: int, warmup: int, draws: int) -> Cost:
    import numpy as np
    from nutpie import sample

    started, cpu_started = time.perf_counter(), time.process_time()
    trace = sample(
        model,
        chains=chains,
        tune=warmup,
        draws=draws,
        seed=SEED,
        save_warmup=False,
        progress_bar=False,
        adaptation=adaptation,
    )
    cost = {"cpu": time.process_time() - cpu_started, "wall": time.perf_counter() - started}
    columns = {
        ".".join([name, *(str(i + 1) for i in index)]): variable.values[(..., *index)]
        for name, variable in trace.posterior.items()
        for index in np.ndindex(variable.shape[2:])
    }
    for chain in range(chains):
        table = np.column_stack([values[chain] for values in columns.values()])
        path = folder / f"chain-{chain + 1}.csv"
        np.savetxt(path, table, delimiter=",", header=",".join(columns), comments="")
    return cost


def main(peer: str, *arguments: str) -> Cost:
    if peer == "command":
        return run_together([list(arguments)])
    source, data, folder, variant = arguments[:4]
    chains, warmup, draws = map(int, arguments[4:])
    if peer == "cmdstan":
        return cmdstan(source, data, Path(folder), variant, chains, warmup, draws)
    return nutpie(compiled(peer, source, data), Path(folder), variant, chains, warmup, draws)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
