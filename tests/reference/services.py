"""A real S3 server and a real Slurm, which nothing outside this machine can reach."""

import json
import os
import shutil
import subprocess

from reference.processes import answers, free_ports, kill, wait_for

KEY, SECRET = "netensemble-test-key", "netensemble-test-secret"


class SeaweedFS:
    """With the bucket `sweeps`."""

    def __init__(self, programs):
        self.programs, self.folder = programs, programs.folder / "seaweedfs"
        self.folder.mkdir()
        names = [f"{x}.port{y}" for x in ("s3", "master", "volume", "filer") for y in ("", ".grpc")]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.options = {"endpoint_url": endpoint, "key": KEY, "secret": SECRET}
        self.environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        credentials = [{"accessKey": KEY, "secretKey": SECRET}]
        user = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        self.start()
        self.files().mkdir("sweeps")
        self.files().pipe_file("sweeps/ready", b"once a volume has been made")

    def files(self):
        from s3fs import S3FileSystem

        return S3FileSystem(use_listings_cache=False, **self.options)

    def start(self):
        self.process = self.programs.start(
            *("weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=50", "-dir=.", "-s3.config=s3.json"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{name}={port}" for name, port in self.ports.items()),
            cwd=self.folder,
        )
        wait_for(lambda: answers(self.ports["s3.port"]) or self.process.poll() is not None)
        assert self.process.poll() is None, self.process.output()

    def stop(self):
        kill(self.process)


def own_network(programs):
    """The start of a command that runs in a new network, which has only loopback."""
    setup = "ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost"
    script = f"{setup} && echo ready && exec sleep infinity"
    holder = programs.start("unshare", "--net", "--uts", "sh", "-c", script)
    wait_for(lambda: holder.output())
    assert holder.output() == "ready\n", holder.output()
    return ["nsenter", f"--target={holder.pid}", "--net", "--uts"]


class Slurm:
    """One node that claims 64 cores. Slurm listens on every address, so it has its own network."""

    def __init__(self, programs):
        folder = programs.folder / "slurm"
        folder.mkdir()
        (folder / "slurm.conf").write_text(
            f"""ClusterName=test
            SlurmctldHost=localhost(127.0.0.1)
            AuthType=auth/none
            CredType=cred/none
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            MailProg={shutil.which("true")}
            SelectType=select/cons_tres
            SelectTypeParameters=CR_Core_Memory
            DefMemPerCPU=100
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            KillWait=5
            StateSaveLocation={folder}/state
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmdPidFile={folder}/slurmd.pid
            NodeName=localhost NodeAddr=127.0.0.1 CPUs=64 RealMemory=256000
            PartitionName=main Nodes=localhost Default=YES State=UP
            """
        )
        self.inside = [*own_network(programs), "env", f"SLURM_CONF={folder}/slurm.conf"]
        programs.start(*self.inside, "slurmctld", "-D")
        programs.start(*self.inside, "slurmd", "-D")
        wait_for(lambda: "idle" in self.ask("sinfo"))

    def ask(self, *command):
        return subprocess.run([*self.inside, *command], capture_output=True, text=True).stdout

    def jobs(self):
        return self.ask("squeue", "--noheader", "--format=%A").split()

    def cancel_all(self):
        self.ask("scancel", f"--user={os.getuid()}")
        wait_for(lambda: not self.jobs())
