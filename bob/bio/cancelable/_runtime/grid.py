"""Dask clients for Slurm and SGE, set up by `bob config`."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

from dask_jobqueue import SGECluster, SLURMCluster
from distributed import Client

from ..errors import InputError, plain_errors
from .interrupts import restore_ctrl_c
from .settings import OURS, number_setting, setting

restore_ctrl_c()

_PROLOGUE = [
    # A scheme or an extractor may print anything.
    "for log in /dev/stdout /dev/stderr; do [ ! -f $log ] || chmod 600 $log; done",
    # One core for each job. Dask's own default gives way to whatever the user's shell exports.
    "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1",
]


def slurm_cluster() -> SLURMCluster:
    """A cluster with no jobs yet, from the ``bob.bio.cancelable.slurm.*`` settings."""
    account = setting(f"{OURS}.slurm.account") or setting("slurm.account")
    return SLURMCluster(account=account, **_arguments("slurm"))


def sge_cluster() -> SGECluster:
    """A cluster with no jobs yet, from the ``bob.bio.cancelable.sge.*`` settings."""
    arguments = _arguments("sge")
    # SGE sites name their memory resource freely, and write 4G where Dask writes 4GB.
    memory = arguments["memory"].replace(" ", "").removesuffix("B").removesuffix("i")
    resource = setting(f"{OURS}.sge.memory_resource") or "mem_free"
    project = setting(f"{OURS}.sge.account")
    if path := os.environ.get("PYTHONPATH"):  # Unlike Slurm, SGE passes on no environment.
        arguments["job_script_prologue"] = [*_PROLOGUE, f"export PYTHONPATH={shlex.quote(path)}"]
    return SGECluster(
        project=project,
        resource_spec=f"{resource}={memory}",
        job_extra_directives=["-S /bin/bash"],  # A queue's own shell is often csh.
        **arguments,
    )


@plain_errors()
def adaptive_client(kind: str) -> Client:
    """Submit jobs as work appears, up to the ``jobs`` setting, and replace those that end."""
    command, make = {
        "slurm": (["sbatch", "--test-only"], slurm_cluster),
        "sge": (["qsub", "-h", "-terse"], sge_cluster),
    }[kind]
    if shutil.which(command[0]) is None:
        raise InputError(f"There is no {command[0]} here; run this on the grid's submit host.")
    jobs = number_setting(f"{OURS}.{kind}.jobs", 32)
    cluster = make()
    # A dry run, because Dask would wait for ever for jobs that the grid refuses. SGE's own dry
    # runs pass bad jobs or refuse good ones, so it gets a held job, which is then deleted.
    trial = subprocess.run(command, input=cluster.job_script(), capture_output=True, text=True)
    if trial.returncode:
        cluster.close()
        reason = " ".join(trial.stderr.split())
        raise InputError(
            f"The grid refused a job ({reason}). Check {OURS}.{kind}.* in `bob config`."
        )
    if kind == "sge":
        subprocess.run(["qdel", *trial.stdout.split()[-1:]], capture_output=True)
    cluster.adapt(minimum_jobs=1, maximum_jobs=jobs, wait_count=10)
    return Client(cluster)


def _arguments(kind: str) -> dict[str, Any]:
    logs = Path(setting(f"{OURS}.{kind}.logs") or "logs").expanduser()
    logs.mkdir(0o700, parents=True, exist_ok=True)
    return {
        "queue": setting(f"{OURS}.{kind}.queue"),
        "memory": setting(f"{OURS}.{kind}.memory") or "4GB",
        "walltime": setting(f"{OURS}.{kind}.time") or "02:00:00",
        "interface": setting(f"{OURS}.{kind}.interface"),
        "cores": 1,
        "processes": 1,
        "job_name": "cancelable",
        "job_script_prologue": _PROLOGUE,
        "log_directory": str(logs),
        "scheduler_options": {"dashboard_address": "127.0.0.1:0"},
    }
