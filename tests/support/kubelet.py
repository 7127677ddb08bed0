"""Stands in for a kubelet: runs a namespace's pods as processes, and reports on their probes."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import httpx

from support.containers import Container, fill_volume
from support.running import wait_for
from support.servers import SERVERS, free_port

COMPONENT = "app.kubernetes.io/component"


class Kubelet(threading.Thread):
    """It runs the components named, or all. The other pods are only said to succeed."""

    def __init__(self, namespace, runs=None, image_paths=None):
        super().__init__(daemon=True)
        self.namespace, self.runs = namespace, runs
        self.image_paths = {"/opt/kafka/libs": SERVERS.resolve() / "kafka", **(image_paths or {})}
        # PostgreSQL's user cannot enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="pitwatch-pods-"))
        self.folder.chmod(0o755)
        self.pods, self.ports, self.faults = {}, {}, []
        self._stopping = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self.join()
        for pod in self.pods.values():
            pod.kill()
        for pod in self.pods.values():
            pod.join()
        shutil.rmtree(self.folder)

    def run(self):
        while not self._stopping.wait(0.5):
            with suppress(httpx.HTTPError):
                self._bind_claims()
                found = {pod["metadata"]["uid"]: pod for pod in self.namespace.all("pods").values()}
                for uid in self.pods.keys() - found.keys():
                    self.pods[uid].deleted.set()
                new = {uid: Pod(self, found[uid]) for uid in found.keys() - self.pods.keys()}
                self.pods = self.pods | new
                for pod in new.values():
                    pod.start()

    def _bind_claims(self):
        kind, bound = "persistentvolumeclaims", {"phase": "Bound"}
        for name, claim in self.namespace.all(kind).items():
            if claim["status"] != bound:
                self.namespace.patch(kind, f"{name}/status", {"status": bound})

    def of(self, component):
        """Its pods that have not been ended."""
        pods = self.pods.values()
        return [p for p in pods if p.labels[COMPONENT] == component and not p.deleted.is_set()]

    def resolve(self, service, port):
        spec = self.namespace.get("services", service)["spec"]
        (target,) = (one["targetPort"] for one in spec["ports"] if one["port"] == port)
        pod = wait_for(lambda: self.of(spec["selector"][COMPONENT]), 60)[-1]
        assert spec["selector"].items() <= pod.labels.items()
        (number,) = (p for p in pod.spec["containers"][0]["ports"] if p["name"] == target)
        return f"127.0.0.1:{pod.port(number['containerPort'])}"

    def logs(self):
        logs = sorted(self.folder.glob("*/*.log"))
        return "\n".join([*self.faults, *(f"== {log}\n{log.read_text()[-1500:]}" for log in logs)])


class Pod(threading.Thread):
    def __init__(self, kubelet, manifest):
        super().__init__(daemon=True, name=manifest["metadata"]["name"])
        self.kubelet, self.metadata, self.spec = kubelet, manifest["metadata"], manifest["spec"]
        self.labels, self.folder = manifest["metadata"]["labels"], kubelet.folder / self.name
        self.deleted, self.containers, self.status = threading.Event(), [], None

    @property
    def main(self):
        return self.containers[-1]

    def port(self, number):
        ports, key = self.kubelet.ports, (self.name, number)
        return ports.get(key) or ports.setdefault(key, free_port())

    def volume(self, name):
        (volume,) = (one for one in self.spec["volumes"] if one["name"] == name)
        claim = volume.get("persistentVolumeClaim", {}).get("claimName")
        if claim:
            self.kubelet.namespace.get("persistentvolumeclaims", claim)
        folder = self.kubelet.folder / "claims" / claim if claim else self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        fill_volume(self, volume, folder)
        return folder

    def kill(self):
        """As when its node loses power: the API goes on listing it."""
        self.deleted.set()
        for container in self.containers:
            with suppress(ProcessLookupError):
                os.killpg(container.process.pid, signal.SIGKILL)

    def run(self):
        finishes = self.spec["restartPolicy"] == "Never"
        if self.kubelet.runs is not None and self.labels[COMPONENT] not in self.kubelet.runs:
            self._report("Succeeded" if finishes else "Running", ready=not finishes)
            return
        try:
            self.folder.mkdir(exist_ok=True)
            for spec in self.spec.get("initContainers", ()):
                self._start(spec)
                if "restartPolicy" not in spec:
                    assert self.containers.pop().process.wait() == 0, spec["name"]
            (spec,) = self.spec["containers"]
            self._start(spec)
            if finishes:
                self._report("Failed" if self.main.process.wait() else "Succeeded")
            else:
                self._keep_probing()
        except Exception:
            if not self.deleted.is_set():
                self.kubelet.faults.append(f"{self.name}: {traceback.format_exc()}")
        finally:
            self._end()

    def _start(self, spec):
        container = Container(self, spec)
        container.start()
        self.containers.append(container)
        while not container.passes("startupProbe") and not self.deleted.wait(1):
            assert container.process.poll() is None, spec["name"]

    def _keep_probing(self):
        while not self.deleted.is_set():
            assert all(container.process.poll() is None for container in self.containers)
            self._report("Running", self.main.passes("readinessProbe"))
            self.deleted.wait(1)

    def _report(self, phase, ready=False):
        if (phase, ready) != self.status:
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": now}
            status = {"status": {"phase": phase, "conditions": [condition]}}
            with suppress(httpx.HTTPError):
                self.kubelet.namespace.patch("pods", f"{self.name}/status", status)
                self.status = phase, ready

    def _end(self):
        for container in reversed(self.containers):
            container.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                container.process.wait(self.spec["terminationGracePeriodSeconds"])
        self.kill()
