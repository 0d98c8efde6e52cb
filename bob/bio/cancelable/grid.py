"""Dask clients for Slurm and SGE, set up by `bob config`."""

import shutil
from typing import Any

from clapper.rc import UserDefaults
from dask_jobqueue import SGECluster, SLURMCluster
from distributed import Client

from .errors import InputError, plain_errors
from .settings import PREFIX, setting

_PROLOGUE = [
    # One core for each job. Dask's own default gives way to whatever the user's shell exports.
    "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1",
    # Spilling would put embeddings and keys on the node's disk.
    "export DASK_DISTRIBUTED__WORKER__MEMORY__TARGET=False",
    "export DASK_DISTRIBUTED__WORKER__MEMORY__SPILL=False",
]


def slurm_cluster() -> SLURMCluster:
    """A cluster with no jobs yet, from the ``bob.bio.cancelable.slurm.*`` settings."""
    account = setting("slurm.account", UserDefaults("bobrc.toml").get("slurm.account"))
    return SLURMCluster(account=account, **_arguments("slurm"))


def sge_cluster() -> SGECluster:
    """A cluster with no jobs yet, from the ``bob.bio.cancelable.sge.*`` settings."""
    arguments = _arguments("sge")
    # SGE sites name their memory resource freely, and write 4G where Dask writes 4GB.
    memory = arguments["memory"].replace(" ", "").removesuffix("B").removesuffix("i")
    resource = f"{setting('sge.memory_resource', 'mem_free')}={memory}"
    return SGECluster(project=setting("sge.account"), resource_spec=resource, **arguments)


@plain_errors()
def adaptive_client(kind: str) -> Client:
    """Submit jobs as work appears, up to the ``jobs`` setting, and replace those that end."""
    command, make = {"slurm": ("sbatch", slurm_cluster), "sge": ("qsub", sge_cluster)}[kind]
    if shutil.which(command) is None:  # Dask would wait for its workers for ever.
        raise InputError(f"There is no {command} here; run this on the grid's submit host.")
    cluster = make()
    try:
        cluster.sync(_submit_one, cluster)
    except RuntimeError as error:
        cluster.close()
        reason = str(error).strip().splitlines()[-1]
        raise InputError(
            f"The grid refused a job ({reason}). Check {PREFIX}{kind}.* in `bob config`."
        ) from None
    cluster.adapt(minimum_jobs=1, maximum_jobs=int(setting(f"{kind}.jobs", 32)), wait_count=10)
    return Client(cluster)


async def _submit_one(cluster: Any) -> None:
    """Wait until the first job is queued, so that a wrong queue or account shows at once."""
    cluster.scale(jobs=1)
    await cluster


def _arguments(kind: str) -> dict[str, Any]:
    return {
        "queue": setting(f"{kind}.queue"),
        "memory": str(setting(f"{kind}.memory", "4GB")),
        "walltime": str(setting(f"{kind}.time", "02:00:00")),
        "interface": setting(f"{kind}.interface"),
        "cores": 1,
        "processes": 1,
        "job_name": "cancelable",
        "job_script_prologue": _PROLOGUE,
        "log_directory": setting(f"{kind}.logs", "logs"),
        "scheduler_options": {"dashboard_address": "127.0.0.1:0"},
    }
