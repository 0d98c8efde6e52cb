#!/bin/bash
# Usage: unshare --net --uts --pid --fork --kill-child --mount-proc bash one_node_sge.sh COMMAND...
# Runs COMMAND beside a one-node SGE whose state is in the current folder. This SGE has no
# authentication, so it needs a network of its own; the daemons end with their process namespace.
set -eu
[ -z "$(ip -o address)" ] || { echo "Run this under unshare --net --uts."; exit 2; }
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
export SGE_ROOT=$PWD/sge SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445
share=/usr/share/gridengine tools=/usr/lib/gridengine
mkdir -p sge/default/common sge/spool/{spooldb,qmaster,execd}
ln -s /var/lib/gridengine/{bin,lib,util,utilbin} sge
own="s|/var/spool/gridengine|$SGE_ROOT/spool|; s|sgeadmin|none|; s|^\(min_.id *\).*|\10|"
sed "$own" $share/default-bootstrap > sge/default/common/bootstrap
sed "$own; s|^\(load_report_time *\).*|\100:00:05|" $share/default-configuration > sge/global
hostname > sge/default/common/act_qmaster
$tools/spoolinit berkeleydb libspoolb "$SGE_ROOT/spool/spooldb" init
$tools/spooldefaults configuration sge/global
$tools/spooldefaults complexes $share/util/resources/centry
$tools/spooldefaults usersets $share/util/resources/usersets
$tools/spooldefaults managers root
$tools/sge_qmaster
for _ in $(seq 20); do qconf -as "$(hostname)" && break || sleep 1; done
# Jobs inherit the daemon's variables, which on a real node lack the user's PYTHONPATH.
env -u PYTHONPATH $tools/sge_execd
qconf -sq | sed "s|^qname .*|qname short|; s|^hostlist .*|hostlist $(hostname)|
    s|^slots .*|slots 2|; s|^load_thresholds .*|load_thresholds NONE|
    s|^pe_list .*|pe_list NONE|" > sge/queue
qconf -Aq sge/queue
qconf -ssconf | sed "s|^schedule_interval .*|schedule_interval 0:0:1|" > sge/scheduler
qconf -Msconf sge/scheduler
"$@"
