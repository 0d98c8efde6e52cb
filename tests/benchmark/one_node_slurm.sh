#!/bin/bash
# Usage: unshare --net --pid --fork --kill-child --mount-proc bash one_node_slurm.sh COMMAND...
# Runs COMMAND beside a one-node Slurm whose state is in the current folder. This Slurm has no
# authentication, so it needs a network of its own; the daemons end with their process namespace.
set -eu
[ -z "$(ip -o address)" ] || { echo "Run this under unshare --net."; exit 2; }
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mkdir -p slurm/state slurm/spool
export SLURM_CONF=$PWD/slurm/slurm.conf
cat > "$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$PWD/slurm/spool
SlurmctldPidFile=$PWD/slurm/slurmctld.pid
SlurmdPidFile=$PWD/slurm/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$PWD/slurm/jobs.log
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=short Nodes=node State=UP
END
slurmctld -D > slurm/slurmctld.log 2>&1 &
slurmd -D -N node > slurm/slurmd.log 2>&1 &
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format=%t 2> /dev/null)" = idle ] && break
    sleep 1
done
"$@"
