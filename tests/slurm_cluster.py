"""A Slurm of one node, on the loopback address, in a private folder."""
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Cluster:
    def __init__(self):
        home = self.home = Path(tempfile.mkdtemp(prefix="gantry-slurm-"))
        home.chmod(0o755)
        user, host = getpass.getuser(), socket.gethostname().split(".")[0]
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        (home / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            SlurmctldPort={free_port()}
            SlurmdPort={free_port()}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmUser={user}
            SlurmdUser={user}
            AuthInfo=socket={home}/munge,cred_expire=5
            StateSaveLocation={home}/state
            SlurmdSpoolDir={home}/spool
            SlurmctldPidFile={home}/slurmctld.pid
            SlurmdPidFile={home}/slurmd.pid
            SlurmctldLogFile={home}/slurmctld.log
            SlurmdLogFile={home}/slurmd.log
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            MailProg=/bin/true
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            SlurmdParameters=config_overrides
            ReturnToService=2
            NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=32
            PartitionName=all Nodes=node Default=YES
            """.replace("            ", ""))
        self.env = {**os.environ, "SLURM_CONF": str(home / "slurm.conf")}
        self.daemons = []
        self.start("munged", "--foreground", "--force", f"--socket={home}/munge", f"--key-file={home}/key",
                   f"--pid-file={home}/munge.pid", f"--seed-file={home}/seed")
        until((home / "munge").exists)
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D", "-N", "node")
        until(lambda: "idle\n" == subprocess.run(["sinfo", "-ho", "%t"], env=self.env, capture_output=True, text=True).stdout,
              lambda: "".join(log.read_text() for log in home.glob("*.log")))

    def start(self, name, *words):
        self.daemons.append(subprocess.Popen([f"/usr/sbin/{name}", *words], env=self.env, stdout=subprocess.DEVNULL,
                                             stderr=subprocess.DEVNULL))

    def run(self, *words):
        return subprocess.run(words, env=self.env, capture_output=True, text=True, check=True).stdout

    def close(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(self.home)
