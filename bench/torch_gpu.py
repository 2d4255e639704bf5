"""The peer of the GPU race: a training step of torch_fnm.py on a card, in float32, in every way that PyTorch offers.

It compiles, prints "ready" and waits for a line, so that several cases can compile together and be timed in turn.
It then prints one JSON line, {way: seconds}, with the fastest time of a step.
"""

import argparse
import json
import time
from collections.abc import Callable

import torch
from cases import CASES, Case
from torch import Tensor
from torch_fnm import FNM, TRANSFORMS, Transform, relative_error

type Step = Callable[[], object]


def new_step(case: Case, transform: Transform, compile_model: bool, compile_adam: bool) -> Step:
    """A step on a batch that is on the card already."""
    with torch.device("cuda"):
        model = FNM(case, transform)
        x, y = torch.randn(case.batch, *case.source), torch.randn(case.batch, *case.target)
    adam = torch.optim.Adam(model.parameters(), capturable=True, fused=not compile_adam, foreach=compile_adam)

    def loss(x: Tensor, y: Tensor) -> Tensor:
        return relative_error(model(x), y)

    forward = torch.compile(loss, dynamic=False) if compile_model else loss
    update = torch.compile(adam.step, dynamic=False) if compile_adam else adam.step

    def step() -> None:
        adam.zero_grad()
        forward(x, y).backward()  # type: ignore[no-untyped-call]
        update()

    return step


def as_graph(step: Step) -> Step:
    """The whole step as one CUDA graph."""
    stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay


def fastest(step: Step, seconds: float) -> float:
    """The least time of a step, over runs of 20 that do not wait for the card."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(20):
            step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times) / 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=list(CASES))
    parser.add_argument("--seconds", type=float, default=0.1, help="least time spent on each figure")
    args = parser.parse_args()
    torch.set_float32_matmul_precision("highest")
    ways = {"eager": (False, False), "compiled": (True, False), "compiled with Adam": (True, True)}
    steps: dict[str, Step] = {}
    for name, transform in TRANSFORMS.items():
        for way, compiled in ways.items():
            step = steps[f"{name}, {way}"] = new_step(CASES[args.case], transform, *compiled)
            steps[f"{name}, {way}, graph"] = as_graph(step)
    torch.cuda.synchronize()
    print("ready", flush=True)
    input()
    print(json.dumps({way: fastest(step, args.seconds) for way, step in steps.items()}))


if __name__ == "__main__":
    main()
