"""Dask clients for Slurm and SGE, set up by `bob config`."""

import shutil
import subprocess
from typing import Any

from dask_jobqueue import SGECluster, SLURMCluster
from distributed import Client

from ..errors import InputError, plain_errors
from .settings import OURS, number_setting, setting

_PROLOGUE = [
    # One core for each job. Dask's own default gives way to whatever the user's shell exports.
    "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1",
    # Spilling would put embeddings and keys on the node's disk.
    "export DASK_DISTRIBUTED__WORKER__MEMORY__TARGET=False",
    "export DASK_DISTRIBUTED__WORKER__MEMORY__SPILL=False",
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
    return SGECluster(project=project, resource_spec=f"{resource}={memory}", **arguments)


@plain_errors()
def adaptive_client(kind: str) -> Client:
    """Submit jobs as work appears, up to the ``jobs`` setting, and replace those that end."""
    command, make = {
        "slurm": (["sbatch", "--test-only"], slurm_cluster),
        "sge": (["qsub", "-verify"], sge_cluster),
    }[kind]
    if shutil.which(command[0]) is None:
        raise InputError(f"There is no {command[0]} here; run this on the grid's submit host.")
    jobs = number_setting(f"{OURS}.{kind}.jobs", 32)
    cluster = make()
    # A dry run, because Dask would wait for ever for jobs that the grid refuses.
    trial = subprocess.run(command, input=cluster.job_script(), capture_output=True, text=True)
    if trial.returncode:
        cluster.close()
        reason = " ".join(trial.stderr.split())
        raise InputError(
            f"The grid refused a job ({reason}). Check {OURS}.{kind}.* in `bob config`."
        )
    cluster.adapt(minimum_jobs=1, maximum_jobs=jobs, wait_count=10)
    return Client(cluster)


def _arguments(kind: str) -> dict[str, Any]:
    return {
        "queue": setting(f"{OURS}.{kind}.queue"),
        "memory": setting(f"{OURS}.{kind}.memory") or "4GB",
        "walltime": setting(f"{OURS}.{kind}.time") or "02:00:00",
        "interface": setting(f"{OURS}.{kind}.interface"),
        "cores": 1,
        "processes": 1,
        "job_name": "cancelable",
        "job_script_prologue": _PROLOGUE,
        "log_directory": setting(f"{OURS}.{kind}.logs") or "logs",
        "scheduler_options": {"dashboard_address": "127.0.0.1:0"},
    }
