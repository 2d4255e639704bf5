"""Races serve-model against aiohttp around onnxruntime, with 64 clients from wrk. It needs Linux and Debian's wrk.

    .tools/interop/bin/python bench/serve_race.py --model model.arrow

It checks every answer. The rate on a core is the requests over the server's own CPU time.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import numpy as np
import onnxruntime
from aiohttp import web
from processes import ROOT

CLIENTS = """
wrk.method, wrk.body = "POST", [==[%s]==]
function response(status, headers, body)
  if status ~= 200 or body ~= [==[%s]==] then io.stderr:write("wrong answer\\n"); os.exit(1) end
end
"""


async def serve_peer(path: str) -> None:
    """The least that answers /Evaluate: it checks nothing, and predicts on its one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    ports = [(port.name, [1, *port.shape[1:]]) for port in session.get_inputs()]
    names = [port.name for port in session.get_outputs() if port.name != "outside_range"]

    async def evaluate(request: web.Request) -> web.Response:
        vectors = (await request.json())["input"]
        inputs = {name: np.array(x, np.float64).reshape(shape) for (name, shape), x in zip(ports, vectors, strict=True)}
        return web.json_response({"output": [y.ravel().tolist() for y in session.run(names, inputs)]})

    application = web.Application()
    application.router.add_post("/Evaluate", evaluate)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
    await asyncio.Event().wait()


def usage(pid: int) -> tuple[float, float]:
    """Returns the CPU seconds of a process so far, and its resident megabytes."""
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    seconds = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[23]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(name: str, command: list[object], body: str, seconds: int, scratch: Path) -> None:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip() + "/Evaluate"
            answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, body.encode()).read()
            (scratch / "clients.lua").write_text(CLIENTS % (body, answer.decode()))
            start, _ = usage(server.pid)
            load = ["wrk", "-t1", "-c64", f"-d{seconds}", "--timeout=30", "-s", scratch / "clients.lua", url]
            with subprocess.Popen(list(map(str, load)), stdout=subprocess.PIPE, text=True) as clients:
                time.sleep(seconds / 4)
                _, early = usage(server.pid)
                report, _ = clients.communicate()
            end, late = usage(server.pid)
        finally:
            server.terminate()
    if clients.returncode or "errors" in report:
        sys.exit(f"bench: {name} failed:\n{report}")
    requests = int(re.findall(r"(\d+) requests in", report)[0])
    print(f"| {name} | {requests / seconds:.0f} | {requests / (end - start):.0f} | {early:.0f} | {late:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", required=True)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--threads", type=int, default=1, help="of serve-model")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        asyncio.run(serve_peer(arguments.model))
    with tempfile.TemporaryDirectory() as folder:
        scratch, model = Path(folder), f"--model={arguments.model}"
        exported = scratch / "model.onnx"
        subprocess.run([ROOT / "bin" / "export-onnx", model, "--no-error-bars", f"--out={exported}"], check=True)
        rng, ports = np.random.default_rng(1), onnxruntime.InferenceSession(exported).get_inputs()
        vectors = [rng.uniform(0.1, 1, port.shape[1:]).ravel().tolist() for port in ports]
        body = json.dumps({"name": "forward", "input": vectors, "config": {}})
        print("| Server | Requests a second | On a core | MB after a quarter | MB at the end |\n" + "| --- " * 5 + "|")
        ours = [ROOT / "bin" / "serve-model", model, "--port=0", f"--threads={arguments.threads}"]
        measure("serve-model", ours, body, arguments.seconds, scratch)
        peer: list[object] = [sys.executable, __file__, "--as-peer", f"--model={exported}"]
        measure("aiohttp, onnxruntime", peer, body, arguments.seconds, scratch)


if __name__ == "__main__":
    main()
